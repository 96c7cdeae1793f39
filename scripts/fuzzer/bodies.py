"""Expands the grammar's templates into expressions and statements."""
import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from .grammar import EXPRESSIONS, LITERALS, LOCALS, READ_ONLY, STATEMENTS, TYPES, templates
from .tree import FIXED, OPTIONAL, Node, fixed

PLACEHOLDER = re.compile(r"([#$@]\w+|~[a-z]+(?:[:>]\w+)?)")


@dataclass(frozen=True)
class Variable:
    """A variable, or an array element that belongs to the item."""
    type: str
    text: str
    assignable: bool = False
    capturable: bool = True
    owned: bool = False  # is, or leads to, state that outlives the item


@dataclass(frozen=True)
class Scope:
    variables: tuple[Variable, ...] = ()
    calls: tuple[tuple[str, str], ...] = ()  # the type and the template of each helper's call
    result: str | None = None  # the type that `return` takes, "void", or None where there may be no return
    loops: int = 0

    def plus(self, *variables: Variable) -> "Scope":
        return replace(self, variables=self.variables + variables)

    def frozen(self) -> "Scope":
        """What code that must change nothing sees."""
        return replace(self, result=None, variables=tuple(
            replace(v, type=READ_ONLY.get(v.type, v.type), assignable=False) for v in self.variables
            if v.type not in ("reals", "slot", "atomic", "atomics", "adder", "ownrow", "inloop", "label")))

    def captured(self) -> "Scope":
        inner = self.frozen()
        return replace(inner, loops=self.loops + 1, variables=tuple(v for v in inner.variables if v.capturable))

    def find(self, placeholder: str) -> list[Variable]:
        wanted = placeholder[1:]
        if placeholder[0] == "@":
            return [v for v in self.variables if v.type == wanted and v.assignable]
        return [v for v in self.variables if wanted in (v.type, READ_ONLY.get(v.type))]


class Bodies:
    def __init__(self, rng: random.Random, features: set[str], numbers: Iterator[int]) -> None:
        self.rng = rng
        self.features = features | {""}
        self.numbers = numbers

    def name(self, prefix: str = "v") -> str:
        return f"{prefix}{next(self.numbers)}"

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def recent(self, variables: list[Variable]) -> Variable:
        """Prefers the innermost, so that results depend on the item."""
        return variables[-1 - int(len(variables) * self.rng.random() ** 2)]

    def choose(self, table: dict[str, str], scope: Scope, more: Iterable[str] = ()) -> str | None:
        """A usable template. The features that are on share the choice about equally with the core."""
        def usable(template: str) -> bool:
            if ("#result" in template and scope.result is None) or (scope.loops >= 2 and "#loop" in template):
                return False
            return all(scope.find(need) for need in re.findall(r"[$@]\w+", template))

        groups = [templates(text) for feature, text in table.items() if feature in self.features]
        groups = [usable_ones for group in [*groups, groups[0], list(more)]
                  if (usable_ones := list(filter(usable, group)))]
        return self.rng.choice(self.rng.choice(groups)) if groups else None

    def expand(self, kind: str, template: str, scope: Scope, depth: int) -> Node:
        chosen: dict[str, str] = {}
        declared: list[Variable] = []
        node = Node(kind)
        for index, piece in enumerate(PLACEHOLDER.split(template.replace("↵", "\n"))):
            # A name is not in scope in its own initialiser.
            if ";" in piece or piece in ("#loop", " -> "):
                scope, declared = scope.plus(*declared), []
            if index % 2 == 0:
                node.parts.append(piece)
            elif piece[0] == "#":
                node.parts.append(self.part(piece[1:], scope, depth - 1))
            elif piece[0] == "~":
                label, *declaration = re.split("([:>])", piece)
                node.parts.append(name := chosen.setdefault(label, self.name()))
                if declaration:
                    how, type_ = declaration
                    scope = scope.captured() if how == ">" else scope
                    declared.append(Variable(type_, name, capturable=how == ">"))
            else:
                node.parts.append(chosen.setdefault(piece, self.recent(scope.find(piece)).text))
        return node

    def part(self, what: str, scope: Scope, depth: int) -> Node:
        if what == "loop":
            what, scope = "block", replace(scope, loops=scope.loops + 1).plus(Variable("inloop", ""))
        if what == "block":
            return fixed("{\n", self.statements(scope, self.rng.randint(1, 3), depth)[0], "}")
        if what == "result":
            return fixed() if scope.result == "void" else self.expression(str(scope.result), scope, depth)
        return self.expression(what, scope, depth)

    def expression(self, type_: str, scope: Scope, depth: int) -> Node:
        variables = scope.find(f"${type_}")
        wanting = not variables and type_ not in LITERALS
        if depth + wanting > 0 and self.chance(0.9 if wanting else 0.75 if type_ in LITERALS else 0.4):
            calls = [template for result, template in scope.calls if result == type_]
            template = self.choose(EXPRESSIONS[type_], scope, calls)
            if template is None or self.chance(0.07):
                template = f"(#boolean ? #{type_} : #{type_})"
            return self.expand(type_, template, scope, depth)
        if variables and (type_ not in LITERALS or self.chance(0.8)):
            return Node(type_, [self.recent(variables).text])
        if type_ == "boolean" and scope.find("$int"):
            return self.expand(type_, f"($int % {self.rng.randint(2, 5)} == 0)", scope, 0)
        return Node(type_, [self.rng.choice(LITERALS.get(type_, [TYPES[type_][1]]))])

    def declaration(self, scope: Scope, type_: str | None = None) -> tuple[Node, Variable]:
        type_ = type_ or self.rng.choice(
            self.rng.choice([types for feature, types in LOCALS.items() if feature in self.features]).split())
        constant = self.chance(0.2)
        variable = Variable(type_, self.name(), assignable=not constant, capturable=constant)
        value = self.expression(type_, scope, 2)
        return Node(OPTIONAL, [f"{TYPES[type_][0]} {variable.text} = ", value, ";\n"]), variable

    def statements(self, scope: Scope, count: int, depth: int) -> tuple[Node, Scope]:
        """Returns the scope after them, too."""
        block = Node(FIXED)
        for _ in range(count):
            targets = [v for v in scope.variables if v.assignable]
            template = self.choose(STATEMENTS, scope) if self.chance(0.7) else None
            nests = re.search("#block|#loop", template or "")
            if template and (depth > 0 or not nests):
                block.parts.append(self.expand(OPTIONAL, template + "↵", scope, depth if nests else 3))
            elif targets and self.chance(0.7):
                block.parts.append(self.assignment(self.rng.choice(targets), scope))
            else:
                node, variable = self.declaration(scope)
                block.parts.append(node)
                scope = scope.plus(variable)
        return block, scope

    def assignment(self, target: Variable, scope: Scope) -> Node:
        return Node(OPTIONAL, [f"{target.text} = ", self.expression(target.type, scope, 3), ";\n"])
