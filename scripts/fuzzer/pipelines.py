"""Whole programs: data, helper methods, and one stream with its source, stages and terminal operation."""
import random
from collections.abc import Collection
from dataclasses import replace

from .bodies import Bodies, Scope, Variable
from .data import Data
from .grammar import CERTAIN_THROWS, FEATURES, TYPES, templates
from .rows import MANY_CELLS, Rows
from .tree import OPTIONAL, Definition, Node, Program, fixed

PRIMITIVE = ("int", "long", "double")

# `F<T>` is a generated function from the element to T. Every operator is associative and exact, so that the result
# does not depend on how the stream is split.
INTEGRAL_TERMINALS = """
    sum() ¦ sum() ¦ min() ¦ max() ¦ count() ¦ average() ¦ toArray() ¦ toArray() ¦ summaryStatistics()
    reduce(0, (a, b) -> a ^ b) ¦ reduce(1, (a, b) -> a * b) ¦ reduce((a, b) -> a) ¦ reduce((a, b) -> b == 0 ? a : b)
    mapToObj(a -> a % 10).map(String::valueOf).collect(Collectors.joining())
    collect(ArrayList::new, ArrayList::add, ArrayList::addAll)
"""
OBJECT_TERMINALS = """
    toList() ¦ toArray() ¦ count() ¦ collect(Collectors.toList()) ¦ collect(Collectors.counting())
    collect(Collectors.summingInt(F<int>)) ¦ collect(Collectors.averagingLong(F<long>)) ¦ reduce((a, b) -> b)
    collect(Collectors.summarizingInt(F<int>)) ¦ map(F<Integer>).reduce(0, Integer::sum)
    map(F<Integer>).collect(Collectors.groupingBy(a -> a & 7, TreeMap::new, Collectors.counting()))
    map(F<Vec>).min(Comparator.comparingInt(Vec::z)) ¦ map(F<Vec>).max(Comparator.comparingDouble(Vec::x))
    map(F<Vec>).reduce(Vec::nearer) ¦ map(F<Integer>).reduce(0L, (a, b) -> a + b, Long::sum)
"""
TERMINALS = {
    "int": INTEGRAL_TERMINALS,
    "long": INTEGRAL_TERMINALS + "reduce(0, (a, b) -> compose(a, b)) ¦ reduce((a, b) -> compose(a, b))",
    "double": """
        toArray() ¦ toArray() ¦ min() ¦ max() ¦ count() ¦ map(a -> (int) a).sum() ¦ map(a -> (short) a).average()
        reduce(Math::max) ¦ reduce((a, b) -> b) ¦ map(a -> (byte) a).summaryStatistics()""",
}
SHORT_CIRCUITS = templates("""
    anyMatch(F<boolean>) ¦ allMatch(F<boolean>) ¦ noneMatch(F<boolean>) ¦ filter(F<boolean>).findFirst()
    filter(F<boolean>).findAny().isPresent()
""")


class Generator:
    def __init__(self, seed: int, without: Collection[str]) -> None:
        self.rng = random.Random(seed)
        # Each program has only some of the features: then each is met in depth, and none hides the others.
        features = {name for name in FEATURES if self.rng.random() < (0.7 if name == "loops" else 0.25)}
        self.bodies = Bodies(self.rng, features - set(without))
        self.features = self.bodies.features
        self.data = Data(self.bodies, self.sizes())
        self.scope = Scope(tuple(shared.variable for shared in self.data.shared))
        self.effects = True
        self.index: str | None = None  # the item's position, computed from the element, until a stage replaces that
        if "helpers" in self.features:
            for _ in range(self.rng.randint(1, 3)):
                self.helper(recursive=False)
        if "recursion" in self.features:
            self.helper(recursive=True)

    def sizes(self) -> list[int]:
        if "rows" in self.features:
            return [2, 9, 40, 70, 70, MANY_CELLS]
        # Enough for several slices and a full record buffer, where items and their data are cheap.
        large = [] if self.features & {"objects", "stores", "throws", "helpers", "recursion", "nested"} else [70_001]
        return [1, 33, 257, 600, 600, 1025, 2500, *large]

    def helper(self, recursive: bool) -> None:
        bodies, name, static = self.bodies, self.bodies.name("h"), self.bodies.chance(0.5)
        kinds = ["int", "int", "long", "double", *(["Vec", "ints"] if "temporaries" in self.features else []),
                 *(["Cell", "View"] if "objects" in self.features else [])]
        result, types = self.rng.choice(kinds[:5]), ["int", *self.rng.choices(kinds, k=self.rng.randint(0, 2))]
        parameters = [Variable(type_, bodies.name(), assignable=True, capturable=False) for type_ in types]
        visible = [s.variable for s in self.data.shared if s.storage in ("static", "static" if static else "field")]
        calls = tuple(call for call in self.scope.calls if not static or call[1].startswith("static"))
        scope = Scope((*visible, *parameters), calls, result, loops=1)
        declared = [f"{TYPES[p.type][0]} {p.text}" for p in parameters]
        arguments = ", ".join(f"#{type_}" for type_ in types)
        block, after = bodies.statements(scope, self.rng.randint(0, 3), 1)
        name = f"static{name}" if static else name
        if recursive:
            local = Variable(result, bodies.name(), capturable=False)
            again = [bodies.expand(OPTIONAL, f"{local.text} = {name}(depth - {step}, {arguments});↵",
                                   after.plus(local), 2) for step in range(1, self.rng.randint(2, 3))]
            start = fixed(f"{TYPES[result][0]} {local.text} = ", bodies.expression(result, after, 1), ";\n")
            block = fixed(block, start, "if (depth > 0) {\n", *again, "}\n")
            after, declared, arguments = after.plus(local), ["int depth", *declared], f"#int & 3, {arguments}"
        heading = f"{'static ' if static else ''}{TYPES[result][0]} {name}({', '.join(declared)}) {{\n"
        member = fixed(heading, block, "return ", self.summary(result, after), ";\n}\n")
        self.data.definitions.append(Definition(name, member))
        self.scope = replace(self.scope, calls=(*self.scope.calls, (result, f"{name}({arguments})")))

    def summary(self, type_: str, scope: Scope) -> Node:
        """An expression that uses the body's variables, so that their computation is not dead."""
        node = self.bodies.expression(type_, scope, 3)
        if type_ not in PRIMITIVE:
            return node
        as_int = {"int": "X", "long": "Long.hashCode(X)", "float": "Float.hashCode(X)", "double": "Double.hashCode(X)",
                  "boolean": "(X ? 1 : 2)", "byte": "X", "short": "X", "char": "X", "Integer": "X", "Vec": "X.z()",
                  "Segment": "X.to().z()", "Cell": "X.i", "View": "X.i", "ints": "X[1]", "Shape": "X.size(1)"}
        terms = [Node(OPTIONAL, [" + " + as_int[v.type].replace("X", v.text)])
                 for v in scope.variables if v.type in as_int and not v.capturable]
        return fixed(node, *terms)

    def function_body(self, parameter: Variable, result: str, last: str = "") -> Node:
        bodies, scope, head = self.bodies, self.scope.plus(parameter), ""
        index = parameter.text if self.index == "{}" else bodies.name()
        if self.index:
            head = "" if self.index == "{}" else f"int {index} = {self.index.format(parameter.text)};\n"
            scope = scope.plus(*self.data.inputs(index), *(self.data.owned(index) if self.effects else []),
                               Variable("int", index))
        scope = replace(scope.plus(*self.data.atomics()) if self.effects else scope.frozen(), result=result)
        owned = [v for v in scope.variables if v.owned and v.assignable and v.type in (*PRIMITIVE, "float", "byte")]
        rows = "rows" in self.features and self.index and self.effects
        declarations = []
        for type_ in ["int", *[None] * self.rng.randint(0, 3)]:
            node, variable = bodies.declaration(scope.frozen() if rows else scope, type_)
            declarations.append(node)
            scope = scope.plus(variable)
        block, scope = bodies.statements(scope, int(bodies.chance(0.2)) if rows else self.rng.randint(1, 5), 2)
        body = fixed(*declarations, block)
        if rows:
            self.features.discard("rows")
            body.parts.append(Rows(bodies, self.data, index).loops(scope))
        if result != "void":
            body.parts += ["return ", self.summary(result, scope), ";\n"]
        elif self.index and not rows:
            place = self.rng.choice(owned).text if owned else f"{self.data.array('int', 'n', shown=True)}[{index}]"
            body.parts.append(Node(OPTIONAL, [f"{place} += ", self.summary("int", scope), ";\n"]))
        elif parameter.type == "Cell":
            body.parts.append(Node(OPTIONAL, [f"{parameter.text}.l += ", self.summary("long", scope), ";\n"]))
        if "throws" in self.features:
            handler = self.handler(parameter, result, index)
            body = fixed("try {\n", body, "} catch (RuntimeException e) {\n", handler, "}\n")
        if last:
            failure = bodies.expand("fixed", last, self.scope.plus(Variable("int", index)), 2)
            body = fixed(f"if ({index} == n / 2) ", failure, "\n", body)
        return fixed("{\n", head, body, "}")

    def handler(self, parameter: Variable, result: str, index: str) -> str:
        if result != "void":
            noted = {"boolean": "note(e) > 0", "Vec": "new Vec(0, 0, note(e))",
                     "Cell": "new Cell(note(e), 0, new int[3])"}
            return f"return {noted.get(result, 'note(e)')};\n"
        if self.index:
            return f"{self.data.array('int', 'n', shown=True)}[{index}] = note(e);\n"
        return f"{parameter.text}.i = note(e);\n"

    def function(self, element: str, result: str, last: str = "") -> Node:
        parameter = Variable(element, self.bodies.name())
        if result != "void" and not self.index and "throws" not in self.features and self.bodies.chance(0.5):
            value = self.bodies.expression(result, self.scope.plus(parameter).frozen(), 3)
            return fixed(f"{parameter.text} -> ", value)
        body = self.function_body(parameter, result, last)
        if (element, result) == ("int", "void") and self.bodies.chance(0.15):
            return fixed(f"new IntConsumer() {{\n@Override public void accept(int {parameter.text}) ", body, "\n}")
        return fixed(f"{parameter.text} -> ", body)

    def source(self, indexed: bool) -> tuple[str, str]:
        """The stream and the type of its elements."""
        if indexed or self.bodies.chance(0.5):
            text, element, self.index = self.rng.choice([("IntStream.range(0, n)", "int", "{}")] * 5 + [
                ("IntStream.rangeClosed(-5, n - 6)", "int", "{} + 5"), ("LongStream.range(0, n)", "long", "(int) {}"),
                ("IntStream.rangeClosed(Integer.MAX_VALUE - n + 1, 0x7FFFFFFF)", "int", "Integer.MAX_VALUE - {}"),
                ("LongStream.range(1L << 40, (1L << 40) + n)", "long", "(int) {}")])
            return f"{text}.parallel()", element
        element = self.rng.choice([*PRIMITIVE, "Cell", "Cell", "Vec", "Integer"])
        if element == "Integer":
            return f"{self.data.define('List<Integer>', 'boxes(n, S)')}.parallelStream()", element
        if element in PRIMITIVE:
            array = self.data.array(element, "n")
            return f"Arrays.stream({array}{self.rng.choice(['', ', n / 3, n'])}).parallel()", element
        return self.objects(element), element

    def objects(self, element: str) -> str:
        array = self.data.define(f"{element}[]", f"{element.lower()}s(n, S)", shown=element == "Cell")
        return self.rng.choice(["Arrays.stream({}).parallel()", "Arrays.asList({}).parallelStream()",
                                "new ArrayList<>(Arrays.asList({})).parallelStream()"]).format(array)

    def stage(self, element: str) -> tuple[Node, str]:
        choice = self.rng.random()
        if choice < 0.2:
            return Node(OPTIONAL, ["\n.filter(", self.function(element, "boolean"), ")"]), element
        if choice < 0.3 and self.effects and (self.index or element == "Cell"):
            return Node(OPTIONAL, ["\n.peek(", self.function(element, "void"), ")"]), element
        if choice < 0.4 and element == "int" and not self.index:
            call, result = self.rng.choice([("asLongStream", "long"), ("asDoubleStream", "double"),
                                            ("boxed", "Integer")])
            return fixed(f"\n.{call}()"), result
        if choice < 0.7 and "stateful" in self.features and element in PRIMITIVE and not self.index:
            calls = ["sorted()", "distinct()", *([] if self.effects else ["limit(n / 2)", "skip(n / 3)"])]
            return Node(OPTIONAL, [f"\n.{self.rng.choice(calls)}"]), element
        objects = ["Vec", "Integer", "Cell"] if self.features & {"temporaries", "stores"} else []
        result = self.rng.choice([*PRIMITIVE, "int", *objects])
        if result in PRIMITIVE:
            call = "map" if result == element else f"mapTo{result.title()}"
        else:
            call = f"<{result}>{'mapToObj' if element in PRIMITIVE else 'map'}"
        function, keeps_type = self.function(element, result), result == element and not self.index
        self.index = None
        return Node(OPTIONAL if keeps_type else "fixed", [f"\n.{call}(", function, ")"]), result

    def query(self) -> Node:
        short_circuit = self.bodies.chance(0.12) and "rows" not in self.features
        # Which items run at all is open under a short circuit or a limit, so there they have no effects.
        self.effects = "rows" in self.features or not (short_circuit or self.bodies.chance(0.3))
        source, element = self.source(indexed="rows" in self.features)
        node = fixed("show((Object) ", source)
        for _ in range(self.rng.choice([1, 1, 1, 2, 2, 3])):
            stage, element = self.stage(element)
            node.parts.append(stage)
        self.index = None
        choices = SHORT_CIRCUITS if short_circuit else templates(TERMINALS.get(element, OBJECT_TERMINALS))
        before, _, rest = self.rng.choice(choices).partition("F<")
        result, _, after = rest.partition(">")
        before = f"<{result}>{before}" if before == "map(" else before
        node.parts += [f"\n.{before}", self.function(element, result) if result else "", f"{after});\n"]
        return node

    def for_each(self, last: str = "") -> Node:
        indexed = bool(last) or "rows" in self.features or self.bodies.chance(0.75)
        source, element = self.source(indexed=True) if indexed else (self.objects("Cell"), "Cell")
        node = fixed(source)
        if not last and "rows" not in self.features and self.bodies.chance(0.15):
            node.parts.append(Node(OPTIONAL, [".filter(", self.function(element, "boolean"), ")"]))
        node.parts += [".forEach(", self.function(element, "void", last), ");\n"]
        return node

    def set_all(self) -> Node:
        element, self.index = self.rng.choice([*PRIMITIVE, "Vec"]), "{}"
        array = self.data.define(f"{element}[]", f"new {element}[n]", shown=True)
        return fixed(f"Arrays.parallelSetAll({array}, ", self.function("int", element), ");\n")

    def program(self) -> Program:
        choice = self.rng.random()
        fails = choice < 0.05
        if fails:
            # Exactly one item throws. Which others have run by then is open, so only the exception is shown.
            stream = fixed("showFailureOf(() -> {\n", self.for_each(self.rng.choice(CERTAIN_THROWS)), "});\n")
        else:
            stream = self.set_all() if choice < 0.1 else self.for_each() if choice < 0.5 else self.query()
            if self.bodies.chance(0.08):
                stream = fixed("inOwnPool(() -> {\n", stream, "});\n")
        # A round that repeats invites the compiler to count on its values, which the next round then changes.
        numbers = self.rng.choice(["0", "01", "01", "012", "012", "000012", "111110"])
        rounds = fixed(*(Node(OPTIONAL, [f"{number}, "]) for number in numbers))
        return Program(self.data.definitions, stream, rounds, shows_state=not fails)


def generate(seed: int, without: Collection[str] = ()) -> Program:
    return Generator(seed, without).program()
