"""The functions of a pipeline. Most are light, since compiling them is the main cost; a few use the whole grammar."""
from dataclasses import dataclass, replace

from .api import PRIMITIVE
from .bodies import Bodies, Scope, Variable
from .carried import CarriedLoops
from .data import Data
from .grammar import CERTAIN_THROWS, ELEMENTARY, READ_ONLY, TYPES, templates
from .rows import Rows
from .sharing import AMONG_PEERS, ON_THE_ELEMENT, ORDER_FREE, Conflicts, Sharing
from .tree import OPTIONAL, Definition, Draws, Node, fixed

AS_INT = {
    "int": "X", "long": "Long.hashCode(X)", "float": "Float.hashCode(X)", "double": "Double.hashCode(X)",
    "boolean": "(X ? 1 : 2)", "byte": "X", "short": "X", "char": "X", "Integer": "X.intValue()", "Long": "X.hashCode()",
    "Double": "X.hashCode()", "String": "(X.length() + X.charAt(0))", "Vec": "X.z()", "Segment": "X.to().z()",
    "Cell": "X.i", "View": "X.i", "ints": "X[1]", "table": "X[1]", "Shape": "X.size(1)",
}
AS_DOUBLE = {"double": "X", "Double": "X.doubleValue()", "Vec": "X.x()", "Cell": "X.d", "View": "X.d"}

# Results that depend on the element. The floating ones are mostly finite and inexact, so that a sum shows its grouping.
LIGHT = {
    "int": """
        (§i * 31 + #int) ¦ (§i ^ #int) ¦ mixed(§i) ¦ (mixed(§i) >> 24) ¦ (§i % 100) ¦ ((int) (§d * 9)) ¦ #int
        stirred(§i)""",
    "long": "(§i * 0x9E3779B97F4A7C15L) ¦ (§i + #long) ¦ ((long) mixed(§i)) ¦ (§i % 1000L) ¦ #long",
    "double": "(§d * 0.1) ¦ fraction(§i) ¦ fraction(§i) ¦ (1 / (§d * §d + 3)) ¦ (§d + #double) ¦ ((double) (§i / 7f))",
    "boolean": "((§i & 1) == 0) ¦ (§i % 3 != 0) ¦ (mixed(§i) > 0) ¦ (§d > 0.3) ¦ #boolean",
    "rarely": "((mixed(§i) & 63) == 0) ¦ ((mixed(§i) & 1023) == 0) ¦ (§i == n / 2) ¦ (§i >= n - n / 4)",
    "mostly": "((mixed(§i) & 63) != 0) ¦ ((mixed(§i) & 1023) != 0) ¦ (§i != n / 2) ¦ (§i < n - n / 4)",
    "key": "(§i & 3) ¦ (§i % 7) ¦ (mixed(§i) >> 24) ¦ (mixed(§i) << 27)",
    "Integer": "Integer.valueOf(§int)", "Long": "Long.valueOf(§long)", "Double": "Double.valueOf(§double)",
    "String": '$strings[§i & 3] ¦ $strings[mixed(§i) & 3] ¦ Integer.toString(§i & 255)',
    "Vec": "new Vec(§double, 0.1f, §int) ¦ $vecs[(§i >>> 1) % 25] ¦ #Vec.times(§i)",
    "Cell": "new Cell(§int, §d, new int[3])", "View": "$views[(§i >>> 1) % 45]",
    "ints": "(new int[] {1, §int, §i})", "table": "$jagged[(§i >>> 1) % 20]",
}

# What a light function now and then has in place of the above, by feature.
SPECIAL = {
    "elementary": {"double": " ¦ ".join(template.replace("#double", argument) for template in templates(ELEMENTARY)
                                        for argument in ("§d", "fraction(§i)"))},
    "parallel": {
        "int": """
            IntStream.range(0, §i & 31).parallel().reduce(1, (~a, ~b) -> ~a * 3 - ~b)
            IntStream.range(0, 20).parallel().boxed().max((~a, ~b) -> (~a ^ ~b + §i) % 3 - 1).get().intValue()""",
        "long": "LongStream.range(0, 40).parallel().map(~k -> ~k * §i).reduce((~a, ~b) -> (~a + ~b) / 2).getAsLong()",
        "double": """
            IntStream.range(0, §i & 63).parallel().mapToDouble(~k -> fraction(~k + §i)).sum()
            IntStream.range(0, 37).parallel().mapToDouble(~k -> §d / (~k + 1)).reduce(0.1, Double::sum)""",
    },
    "nested": {"double": "IntStream.range(0, 9).mapToDouble(~k -> fraction(~k + §i)).sum()"},
    "exits": {
        "int": """
            ((mixed(§i) & 31) == 5 ? ("item " + §i).hashCode() : §i) ¦ ((mixed(§i) & 15) == 5 ? onTheJvm(§i) : §i)
            quotient(§i, mixed(§i) & 31)""",
        "double": "((mixed(§i) & 31) == 5 ? onTheJvm(§i) * 0.1 : §d) ¦ (quotient(§i, mixed(§i) & 31) * 0.1)",
        "boolean": "(quotient(§i, mixed(§i) & 31) % 2 == 0)",
    },
}
SPECIAL_CHANCE = {"elementary": 0.25, "parallel": 0.04, "nested": 0.02, "exits": 0.06}

EXITS = templates("""
    if ((mixed(§i) & 31) == 7) onTheJvm(§i); ¦ if ((mixed(§i) & 63) == 7) «adder».add(("item " + §i).length());
    quotient(§i, mixed(§i) & 31);
""")


@dataclass(frozen=True)
class Item:
    """What a function knows of its item. `index` makes the item's position of the element."""
    element: str
    index: str | None
    sharing: Sharing


def as_int(type_: str, name: str) -> str:
    return AS_INT[type_].replace("X", name)


class Functions:
    def __init__(self, light: Bodies, data: Data, conflicts: Conflicts, special: set[str], draws: Draws) -> None:
        self.light, self.heavy, self.data, self.conflicts = light, data.bodies, data, conflicts
        self.special, self.draws, self.rng = special, draws, data.rng
        self.scope = Scope(tuple(shared.variable for shared in data.shared))
        self.calls: tuple[tuple[str, str], ...] = ()
        self.heavy_chance = 0.0  # of the next function that could be
        self.throws = False  # the next function with effects is to end the stream with an exception

    def allow_heavy(self) -> None:
        self.heavy_chance = 1
        if "helpers" in self.heavy.features:
            for _ in range(self.rng.randint(1, 3)):
                self.helper(recursive=False)
        if "recursion" in self.heavy.features:
            self.helper(recursive=True)

    def function(self, item: Item, result: str) -> Node:
        writable = item.sharing >= Sharing.PRIVATE
        parameter = Variable(item.element if writable else READ_ONLY.get(item.element, item.element), self.light.name())
        index = item.index.format(parameter.text) if item.index else None
        if item.sharing == Sharing.ALL and index is None:
            index = f"Math.floorMod({as_int(item.element, parameter.text)}, n)"
        failure = self.failure(parameter, index, item.sharing)
        if result in (*TYPES, "void") and self.light.chance(self.heavy_chance):
            self.heavy_chance = 0.25
            body = self.heavy_body(parameter, index, item.sharing, result)
        else:
            body = self.light_body(parameter, index, item.sharing, result)
        block = fixed("{\n", *failure, body, "}")
        if (item.element, result) == ("int", "void") and self.light.chance(0.1):
            return fixed(f"new IntConsumer() {{\n@Override public void accept(int {parameter.text}) ", block, "\n}")
        return fixed(f"({TYPES[item.element][0]} {parameter.text}) -> ", block)

    def failure(self, parameter: Variable, index: str | None, sharing: Sharing) -> list[Node]:
        """Where threads could race to throw first, only one item does."""
        if not (self.throws and index and sharing > Sharing.NOTHING):
            return []
        self.throws = False
        several = [f"(mixed({index}) & 63) == 9"] if sharing == Sharing.ALL else []
        condition = self.rng.choice([f"{index} == n / 2", f"{index} == n - 1 - n / 9", *several])
        return [self.expand(OPTIONAL, f"if ({condition}) {self.rng.choice(CERTAIN_THROWS)}↵", parameter)]

    def expand(self, kind: str, template: str, parameter: Variable, *more: Variable) -> Node:
        number = as_int(parameter.type, parameter.text)
        real = AS_DOUBLE.get(parameter.type, f"({AS_INT[parameter.type]} * 0.37)").replace("X", parameter.text)
        scope = self.scope.plus(*more, parameter, Variable("int", number))
        return self.light.expand(kind, template.replace("§i", number).replace("§d", real), scope, 2)

    def value(self, result: str) -> str:
        template = self.rng.choice(templates(LIGHT[result]))
        for feature, table in SPECIAL.items():
            if feature in self.special and result in table and self.light.chance(SPECIAL_CHANCE[feature]):
                template = self.rng.choice(templates(table[result]))
                self.draws.add("function", feature)
                break
        for type_ in PRIMITIVE:
            if f"§{type_}" in template:
                template = template.replace(f"§{type_}", self.value(type_))
        return template

    def effect(self, parameter: Variable, index: str | None, sharing: Sharing) -> Node:
        if parameter.type in READ_ONLY and self.light.chance(0.5):
            name, template = "element", str(self.light.choose({"": ON_THE_ELEMENT}, Scope((parameter,))))
        else:
            table = AMONG_PEERS if index and sharing >= Sharing.PRIVATE and self.light.chance(0.85) else ORDER_FREE
            name = self.rng.choice(list(table))
            template = self.rng.choice(templates(table[name]))
        self.draws.add("effect", name)
        if "exits" in self.special and self.light.chance(0.08):
            self.draws.add("function", "exits")
            template = "↵".join(self.rng.sample([template, self.rng.choice(EXITS)], 2))
        return self.expand(OPTIONAL, self.conflicts.placed(template, index or "", sharing) + "↵", parameter)

    def light_body(self, parameter: Variable, index: str | None, sharing: Sharing, result: str) -> Node:
        count = self.rng.choice([1, 1, 1, 2] if result == "void" else [0, 0, 1] if index else [0, 0, 0, 0, 0, 1])
        body = fixed(*(self.effect(parameter, index, sharing) for _ in range(count) if sharing > Sharing.NOTHING))
        if result == "void":
            return body
        template = self.value(result)
        if index and sharing >= Sharing.LEAF and self.light.chance(0.4):
            # What a later item will change is handed on.
            handed = {"int": "(«ints»[§J] + §i)", "long": "(«sums»[§K] += §i)", "double": "(«totals»[§K] += §d)",
                      "Cell": "«groups»[§K].bumped(§i)", "ints": "«rows»[§J]", "Vec": "«vecs»[§J]"}
            template = self.conflicts.placed(handed.get(result, template), index, sharing)
        inputs = self.data.inputs(index) if index and self.light.chance(0.3) else []
        kind = {"rarely": "boolean", "mostly": "boolean", "key": "int"}.get(result, result)
        return fixed(body, "return ", self.expand(kind, template, parameter, *inputs), ";\n")

    def heavy_body(self, parameter: Variable, position: str | None, sharing: Sharing, result: str) -> Node:
        self.draws.add("function", "heavy")
        bodies, scope, head = self.heavy, replace(self.scope, calls=self.calls).plus(parameter), fixed()
        index = (parameter.text if position == parameter.text else bodies.name()) if position else None
        owns = index is not None and sharing >= Sharing.PRIVATE
        if index:
            head.parts.append("" if index == position else f"int {index} = {position};\n")
            scope = scope.plus(*self.data.inputs(index), Variable("int", index))
        if index and owns:
            peer = bodies.name() if sharing >= Sharing.LEAF else index
            head.parts.append("" if peer == index else self.conflicts.placed(f"int {peer} = §J;\n", index, sharing))
            scope = scope.plus(*self.data.owned(peer), Variable("int", index))
        scope = replace(scope.plus(*self.data.atomics()) if sharing > Sharing.NOTHING else scope, result=result)
        body = self.heavy_statements(scope, index if owns else None)
        if "throws" in bodies.features:
            handler = self.light_body(Variable("int", "note(e)"), index, sharing, result)
            body = fixed("try {\n", body, "} catch (RuntimeException e) {\n", handler, "}\n")
        return fixed(head, body)

    def heavy_statements(self, scope: Scope, own: str | None) -> Node:
        """`own` is the item's position, if it has memory of its own."""
        bodies, body = self.heavy, fixed()
        row = own if "rows" in bodies.features else None
        for type_ in ["int", *[None] * self.rng.randint(0, 3)]:
            node, variable = bodies.declaration(scope.frozen() if row else scope, type_)
            body.parts.append(node)
            scope = scope.plus(variable)
        block, scope = bodies.statements(scope, int(bodies.chance(0.2)) if row else self.rng.randint(1, 5), 2)
        body.parts.append(block)
        if row:
            bodies.features.discard("rows")
            carries = bodies.chance(0.6)
            self.draws.add("function", "carried" if carries else "rows")
            body.parts.append((CarriedLoops if carries else Rows)(bodies, self.data, row).loops(scope))
        if scope.result != "void":
            body.parts += ["return ", self.summary(str(scope.result), scope), ";\n"]
        elif not row:
            owned = [v for v in scope.variables if v.owned and v.assignable and v.type in (*PRIMITIVE, "float", "byte")]
            start = f"{self.rng.choice(owned).text} += (" if owned else f"{self.conflicts.state('adder')}.add("
            body.parts.append(Node(OPTIONAL, [start, self.summary("int", scope), ");\n"]))
        return body

    def summary(self, type_: str, scope: Scope) -> Node:
        """An expression that uses the body's variables, so that their computation is not dead."""
        node = self.heavy.expression(type_, scope, 3)
        if type_ not in PRIMITIVE:
            return node
        terms = [Node(OPTIONAL, [" + " + as_int(v.type, v.text)])
                 for v in scope.variables if v.type in AS_INT and not v.capturable]
        return fixed(node, *terms)

    def second_of_cycle(self, name: str, result: str, declared: list[str]) -> None:
        """With two calls back, so that it is not only ever inlined."""
        passed = ", ".join(each.split()[-1] for each in declared[1:])
        text = (f"{result} {name}Again(double way, {', '.join(declared)}) {{\n"
                f"if (way > depth) {name}(depth - 1, {passed});\n"
                f"return depth > 1 && way < 0 ? {name}Again(-way, depth - 1, {passed})\n"
                f": {name}(depth, {passed});\n}}\n")
        self.data.definitions.append(Definition(f"{name}Again", fixed(text)))

    def helper(self, recursive: bool) -> None:
        bodies, name, static = self.heavy, self.heavy.name("h"), self.heavy.chance(0.5)
        kinds = ["int", "int", "long", "double", *(["Vec", "ints"] if "temporaries" in bodies.features else []),
                 *(["Cell", "View"] if "objects" in bodies.features else [])]
        result, types = self.rng.choice(kinds[:5]), ["int", *self.rng.choices(kinds, k=self.rng.randint(0, 2))]
        parameters = [Variable(type_, bodies.name(), assignable=True, capturable=False) for type_ in types]
        visible = [s.variable for s in self.data.shared if s.storage in ("static", "static" if static else "field")]
        calls = tuple(call for call in self.calls if not static or call[1].startswith("static"))
        scope = Scope((*visible, *parameters), calls, result, loops=1)
        declared = [f"{TYPES[p.type][0]} {p.text}" for p in parameters]
        arguments = ", ".join(f"#{type_}" for type_ in types)
        block, after = bodies.statements(scope, self.rng.randint(0, 3), 1)
        name = f"static{name}" if static else name
        if recursive:
            local = Variable(result, bodies.name(), capturable=False)
            callees = [f"{name}(", f"{name}Again(#double, "]
            again = [bodies.expand(OPTIONAL, f"{local.text} = {self.rng.choice(callees)}depth - {step}, {arguments});↵",
                                   after.plus(local), 2) for step in range(1, self.rng.randint(2, 3))]
            start = fixed(f"{TYPES[result][0]} {local.text} = ", bodies.expression(result, after, 1), ";\n")
            block = fixed(block, start, "if (depth > 0) {\n", *again, "}\n")
            after, declared, arguments = after.plus(local), ["int depth", *declared], f"#int & 3, {arguments}"
            self.second_of_cycle(name, f"{'static ' if static else ''}{TYPES[result][0]}", declared)
        heading = f"{'static ' if static else ''}{TYPES[result][0]} {name}({', '.join(declared)}) {{\n"
        member = fixed(heading, block, "return ", self.summary(result, after), ";\n}\n")
        self.data.definitions.append(Definition(name, member))
        self.calls += ((result, f"{name}({arguments})"),)
