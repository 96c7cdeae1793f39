"""Programs whose items read and write memory off the heap, which the program changes between calls.

Items read `direct`, `mapped`, `layers` and the memory at `address`, and write only their own 16 bytes of `target`.
"""
import random

from .tree import OPTIONAL, Definition, Draws, Node, Program, fixed

ITEMS = 700
BYTES = {"Byte": 1, "Short": 2, "Char": 2, "Int": 4, "Long": 8, "Float": 4, "Double": 8}


class OffHeap:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.draws = Draws()
        self.size = self.rng.choice([6_000, 40_000, 300_000])
        self.sources = self.rng.sample(["direct", "mapped", "layers", "address"], 2)

    def buffer(self, made: str) -> str:
        order = self.rng.choice(["BIG_ENDIAN", "LITTLE_ENDIAN"])
        return f"{made}.slice({self.rng.choice([0, 0, 3, 8])}, {self.size}).order(ByteOrder.{order})"

    def definitions(self) -> list[Definition]:
        whole, layers = self.size + 8, self.rng.choice([2, 5, 40])
        filled = f"ByteBuffer.allocateDirect({whole}).put(bytes({whole}, {{}}))"
        mapped = f"mapping(file, {self.rng.choice([0, 4096, 13])}, {whole})"
        return [
            Definition("direct", fixed(f"ByteBuffer direct = {self.buffer(filled.format(1))};\n")),
            Definition("file", fixed(f"Path file = temporaryFile(bytes({whole + 4096}, 2));\n")),
            Definition("mapped", fixed(f"ByteBuffer mapped = {self.buffer(mapped)};\n")),
            Definition("layers", fixed(f"ByteBuffer[] layers = filled(new ByteBuffer[{layers}], "
                                       f"k -> {self.buffer(filled.format('k'))});\n")),
            Definition("address", fixed(f"long address = unsafe().allocateMemory({whole});\n"),
                       f"for (int k = 0; k < {whole}; k++) unsafe().putByte(address + k, (byte) mixed(k));\n"),
            Definition("memory", fixed("static final sun.misc.Unsafe memory = unsafe();\n")),
            Definition("target", fixed(f"ByteBuffer target = ByteBuffer.allocateDirect({16 * ITEMS});\n")),
        ]

    def load(self, loop: str) -> str:
        source, kind = self.rng.choice(self.sources), self.rng.choice(list(BYTES))
        self.draws.add("off-heap load", source)
        places = [f"i * {BYTES[kind]} + {loop}", f"i * {self.size // ITEMS - 1} + 8 * {loop}", f"turn + {loop}",
                  f"place(i + {loop}, {self.size - 8})"]
        if source == "address":
            value = f"memory.get{kind}(address + {self.rng.choice(places)})"
        else:
            if source == "layers":
                source = f"layers[{self.rng.choice(['turn', 'i', f'(i + {loop})'])} % layers.length]"
            at = self.rng.choice([*places, *places, f"(i % 89 == 4 ? {self.size - 1} : i)"])
            value = self.rng.choices([f"{source}.get{kind.removeprefix('Byte')}({at})",
                                      f"{source}.slice(i, 16).get{kind.removeprefix('Byte')}({loop})",
                                      f"{source}.asIntBuffer().get(i + {loop})"], [6, 1, 1])[0]
        return f"Double.hashCode({value})" if kind in ("Float", "Double") else value

    def statement(self, loop: str) -> Node:
        kind = self.rng.choice(["Short", "Int", "Long"])
        choices = [f"sum = 31 * sum + {self.load(loop)};\n",
                   f"target.put{kind}(16 * i + {self.rng.choice([0, 3, 8])}, ({kind.lower()}) sum);\n",
                   f"sum += target.get{kind}(16 * i + {self.rng.choice([0, 5, 8])});\n",
                   "if (i % 101 == 3) sum += onTheJvm(i);\n"]
        return Node(OPTIONAL, [self.rng.choices(choices, [6, 2, 1, 1])[0]])

    def change(self, turn: int) -> str:
        at, source = self.rng.randrange(ITEMS), self.rng.choice(self.sources)
        self.draws.add("off-heap change", source)
        return {"direct": f"direct.putInt({at}, {turn});\n",
                "mapped": f"overwrite(file, {at + self.rng.choice([0, 4096])}, {turn});\n",
                "layers": self.rng.choice([f"layers[1].putInt({at}, {turn});\n",
                                           "Collections.rotate(Arrays.asList(layers), 1);\n"]),
                "address": f"memory.putInt(address + {at}, {turn});\n"}[source]

    def program(self) -> Program:
        item = fixed("\nlong item(int i, int turn) {\nlong sum = i;\ntry {\n", self.statement("0"),
                     f"for (int k = 0; k < {self.rng.choice(['4', 'i % 9', 'turn % 8'])}; k++) {{\n",
                     *(self.statement("k") for _ in range(self.rng.randrange(1, 4))), "}\n", self.statement("0"),
                     "} catch (IndexOutOfBoundsException e) {\nsum = ~sum;\n}\nreturn sum;\n}\n")
        call = fixed(f"\nlong call(int turn) {{\nreturn IntStream.range(0, {ITEMS}).parallel()"
                     ".mapToLong(i -> item(i, turn) * (i | 1)).sum();\n}\n")
        steps = [Node(OPTIONAL, [self.change(turn) if self.rng.random() < 0.4 else "",
                                 f'show("{turn}", call({turn}));\n']) for turn in range(10)]
        definitions = [*self.definitions(), Definition("item", item), Definition("call", call)]
        stream = fixed(*steps, 'show("state", checksum(target));\n')
        return Program(definitions, stream, fixed("0"), None, [], self.draws)


def generate(seed: int) -> Program:
    return OffHeap(seed).program()
