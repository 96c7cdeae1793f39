"""Programs whose items use the Vector API: two vectors and a mask of each of two species, changed step by step.

No step shows the bits of a NaN. A floating `reduceLanes` is steady, since the fuzzer's JVMs run without C2.
"""
import random
from dataclasses import dataclass

from .tree import OPTIONAL, Definition, Draws, Node, Program, fixed

MODULE = "--add-modules=jdk.incubator.vector"
ITEMS = 600
BITS = {"byte": 8, "short": 16, "int": 32, "long": 64, "float": 32, "double": 64}
MOST_LANES = 32

UNARY = ["NEG", "ABS"], ["NOT", "ZOMO"], ["SQRT"]  # for all types, for integers, and for floating ones
BINARY = (["ADD", "SUB", "MUL", "DIV", "MIN", "MAX"],
          ["AND", "OR", "XOR", "AND_NOT", "LSHL", "ASHR", "LSHR", "ROL", "ROR", "FIRST_NONZERO"], ["ADD", "MUL"])
TERNARY: tuple[list[str], ...] = [], ["BITWISE_BLEND"], ["FMA"]
REDUCTIONS = ["ADD", "MUL", "MIN", "MAX"], ["AND", "OR", "XOR"], ["ADD"]
COMPARISONS = ["EQ", "NE", "LT", "LE", "GT", "GE"], ["LT"], ["NE"]
TESTS = ["IS_DEFAULT"], ["IS_NEGATIVE"], ["IS_NAN", "IS_FINITE", "IS_INFINITE"]


@dataclass(frozen=True)
class Species:
    name: str
    element: str
    bits: int

    @property
    def vector(self) -> str:
        return f"{self.element.capitalize()}Vector"

    @property
    def box(self) -> str:
        return "Integer" if self.element == "int" else self.element.capitalize()

    @property
    def lanes(self) -> int:
        return self.bits // BITS[self.element]

    @property
    def is_floating(self) -> bool:
        return self.element in ("float", "double")


class Vectors:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.draws = Draws()
        self.species = [self.draw_species("p"), self.draw_species("q")]
        self.loops = 0

    def draw_species(self, name: str) -> Species:
        element = self.rng.choice(list(BITS))
        self.draws.add("lanes of", element)
        sizes = [bits for bits in (64, 128, 256, 512) if bits // BITS[element] <= MOST_LANES]
        return Species(name, element, self.rng.choice(sizes))

    def definitions(self, s: Species) -> list[Definition]:
        n, seed, kind = ITEMS + 200, self.rng.randrange(100), s.element
        made = f"{kind}s({n}, {seed})" if s.is_floating else f"longs({n}, {seed})"
        modifiers = self.rng.choice(["static final ", "static final ", "final "])
        return [
            Definition(f"{s.name}Species",
                       fixed(f"{modifiers}VectorSpecies<{s.box}> {s.name}Species = {s.vector}.SPECIES_{s.bits};\n")),
            Definition(f"{s.name}In", fixed(f"{kind}[] {s.name}In = new {kind}[{n}];\n"),
                       f"var {s.name}Drawn = {made};\n"
                       f"for (int k = 0; k < {n}; k++) {s.name}In[k] = ({kind}) {s.name}Drawn[k];\n"),
            Definition(f"{s.name}Out", fixed(f"{kind}[] {s.name}Out = new {kind}[{ITEMS * s.lanes}];\n"), shown=True),
        ]

    def operator(self, s: Species, choices: tuple[list[str], ...]) -> str:
        return "VectorOperators." + self.rng.choice(choices[0] + choices[2 if s.is_floating else 1])

    def index(self, loop: str) -> str:
        """Now and then some items' lanes lie outside the array."""
        return self.rng.choices([f"i + {loop}", f"{loop} + 7", f"place(i + {loop}, {ITEMS})",
                                 f"(i % 97 == 5 ? {ITEMS + 199} : i)"], [4, 2, 2, 1])[0]

    def conversion(self, source: Species, to: Species) -> str:
        reinterprets = not source.is_floating and self.rng.random() < 0.4
        size = source.bits if reinterprets else source.lanes * BITS[to.element]
        part = self.rng.randrange(size // to.bits) if size >= to.bits else -self.rng.randrange(to.bits // size)
        method = "reinterpretShape" if reinterprets else "castShape"
        return f"({to.vector}) {source.name}0.{method}({to.name}Species, {part})"

    def step(self, loop: str) -> str:
        pick = self.rng.choice
        s, other = self.rng.sample(self.species, 2)
        x, y, to = (f"{s.name}{self.rng.randrange(2)}" for _ in range(3))
        species, mask, data, lane = f"{s.name}Species", f"{s.name}Mask", f"{s.name}In", self.rng.randrange(s.lanes)
        masked, scalar = pick(["", "", f", {mask}"]), pick([f"({s.element}) {lane + 1}", f"{data}[i]"])
        start = f"{s.vector}.fromArray({species}, {data}, "
        total = "sum = 31 * sum + " + ("Double.hashCode({})" if s.is_floating else "{}")
        steps = {
            "load": f"{to} = {start}{self.index(loop)}{masked})",
            "gather": f"{to} = {start}i, order, {lane})",
            "store": f"{x}.intoArray({s.name}Out, i * {s.lanes}{masked})",
            "broadcast": f"{to} = {s.vector}.broadcast({species}, {scalar})",
            "unary": f"{to} = {x}.lanewise({self.operator(s, UNARY)}{masked})",
            "binary": f"{to} = {x}.lanewise({self.operator(s, BINARY)}, {y}{masked})",
            "with a scalar": f"{to} = {x}.lanewise({self.operator(s, BINARY)}, {scalar}{masked})",
            "ternary": f"{to} = {x}.lanewise({self.operator(s, TERNARY)}, {y}, {to}{masked})",
            "blend": f"{to} = {x}.blend({y}, {mask})",
            "shuffle": f"{to} = {x}.rearrange(VectorShuffle.iota({species}, {pick([lane, 'i'])}, 3, true){masked})",
            "slice": f"{to} = {x}.{pick(['slice', 'unslice'])}({lane})",
            "set a lane": f"{to} = {x}.withLane({lane}, {scalar})",
            "convert": f"{to} = {self.conversion(other, s)}",
            "compare": f"{mask} = {x}.compare({self.operator(s, COMPARISONS)}, {y}{masked})",
            "test": f"{mask} = {x}.test({self.operator(s, TESTS)})",
            "combine masks": f"{mask} = {mask}.{pick(['and', 'or', 'andNot'])}({x}.lt({y})).not()",
            "range": f"{mask} = {species}.indexInRange({loop}, i % 40)",
            "ask a mask": f"sum = 31 * sum + {mask}.{pick(['trueCount', 'firstTrue', 'lastTrue', 'toLong'])}()",
            "reduce": total.format(f"{x}.reduceLanes({self.operator(s, REDUCTIONS)}{masked})"),
            "get a lane": total.format(f"{x}.lane({pick([lane, f'i % {s.lanes}'])})"),
            "exit": f"if (i % {pick([7, 101])} == 3) sum += onTheJvm(i)",
        }
        name = pick(list(steps))
        self.draws.add("vector step", name)
        return f"{steps[name]};\n"

    def steps(self, count: int, loop: str) -> list[Node]:
        def nested() -> list[str | Node]:
            if loop != "0" or self.rng.random() < 0.4:
                test = self.rng.choice(["i % 3 == 0", "pMask.anyTrue()", "!qMask.allTrue()"])
                return [f"if ({test}) {{\n", *self.steps(2, loop), "}\n"]
            self.loops += 1
            k = f"k{self.loops}"
            return [f"for (int {k} = 0; {k} < {self.rng.choice(['3', 'i % 9', 'turns'])}; {k}++) {{\n",
                    *self.steps(3, k), "}\n"]
        return [Node(OPTIONAL, nested() if count > 2 and self.rng.random() < 0.2 else [self.step(loop)])
                for _ in range(count)]

    def program(self) -> Program:
        definitions = [definition for s in self.species for definition in self.definitions(s)]
        definitions += [Definition("order", fixed("int[] order = positions(128);\n"),
                                   "Arrays.setAll(order, k -> place(k, 100));\n"),
                        Definition("turns", fixed("int turns = 5;\n"))]
        begin = "".join(f"{s.vector} {s.name}0 = {s.vector}.fromArray({s.name}Species, {s.name}In, i);\n"
                        f"{s.vector} {s.name}1 = {s.vector}.fromArray({s.name}Species, {s.name}In, 9);\n"
                        f"VectorMask<{s.box}> {s.name}Mask = {s.name}0.lt({s.name}1);\n" for s in self.species)
        ends = [Node(OPTIONAL, [f"{s.name}0.blend({s.name}1, {s.name}Mask).intoArray({s.name}Out, i * {s.lanes});\n"])
                for s in self.species]
        item = fixed("\nlong item(int i) {\nlong sum = 0;\n", begin, "try {\n",
                     *self.steps(self.rng.randrange(3, 9), "0"),
                     "} catch (ArithmeticException | IndexOutOfBoundsException e) {\nsum = ~sum;\n}\n", *ends,
                     "return sum;\n}\n")
        stream = fixed(f'show("result", IntStream.range(0, {ITEMS}).parallel().mapToLong(i -> item(i)).toArray());\n')
        return Program([*definitions, Definition("item", item)], stream, fixed("0"), None, ['show("state", {});\n'],
                       self.draws)


def generate(seed: int) -> Program:
    return Vectors(seed).program()
