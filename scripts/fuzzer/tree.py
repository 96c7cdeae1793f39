"""A program as a tree of text whose parts can be taken away, and its printing as Java source."""
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

PRELUDE = Path(__file__).with_name("Prelude.java")
DRIVER = Path(__file__).with_name("Driver.java")

FIXED = "fixed"  # stays as it is: what keeps the program free of races is written in such nodes
OPTIONAL = "optional"  # a statement or a stage, which may be left out

IMPORTS = {
    "java.io": "IOException UncheckedIOException",
    "java.nio": "ByteBuffer ByteOrder CharBuffer IntBuffer",
    "java.nio.channels": "FileChannel",
    "java.nio.charset": "StandardCharsets",
    "java.nio.file": "Files Path StandardOpenOption",
    "java.util": "AbstractList ArrayDeque ArrayList Arrays BitSet Collection Collections Comparator "
                 "DoubleSummaryStatistics HashMap HashSet IdentityHashMap Iterator LinkedHashMap LinkedHashSet "
                 "LinkedList List Map Objects Optional PriorityQueue Random RandomAccess Set Spliterator Spliterators "
                 "SplittableRandom TreeMap TreeSet Vector",
    "java.util.concurrent": "CompletableFuture ConcurrentHashMap ConcurrentLinkedQueue ConcurrentSkipListMap "
                            "CopyOnWriteArrayList ForkJoinPool ForkJoinTask TimeUnit",
    "java.util.concurrent.atomic": "AtomicIntegerArray AtomicLong LongAdder",
    "java.util.function": "IntConsumer IntFunction IntToLongFunction IntUnaryOperator LongSupplier",
    "java.util.stream": "Collectors DoubleStream IntStream LongStream Stream StreamSupport",
    "java.util.zip": "Deflater",
    "jdk.incubator.vector": "ByteVector DoubleVector FloatVector IntVector LongVector ShortVector VectorMask "
                            "VectorOperators VectorShuffle VectorSpecies",
}


@dataclass(eq=False)
class Node:
    """`kind` is FIXED, OPTIONAL, or the type of an expression, which any other of that type may replace."""
    kind: str
    parts: list["str | Node"] = field(default_factory=list)

    def text(self, edits: "Edits") -> str:
        if self in edits:
            return edits[self].text(edits)
        return "".join(part if isinstance(part, str) else part.text(edits) for part in self.parts)

    def descendants(self, edits: "Edits") -> Iterator["Node"]:
        for part in self.parts:
            if isinstance(part, Node):
                while part in edits:
                    part = edits[part]
                yield part
                yield from part.descendants(edits)


Edits = dict[Node, Node]


def fixed(*parts: str | Node) -> Node:
    return Node(FIXED, list(parts))


@dataclass
class Definition:
    """Something with a name, which is printed only if the program uses it."""
    name: str
    member: Node = field(default_factory=fixed)
    setup: str = ""
    shown: bool = False


class Draws(Counter[tuple[str, str]]):
    """How often each thing was drawn, by its category and name."""

    def add(self, category: str, name: str) -> None:
        self[category, name] += 1


@dataclass
class Program:
    definitions: list[Definition]
    stream: Node
    rounds: Node
    threads: int | None  # of its own pool, if it has one
    shows_state: list[str]  # statements, with {} for all that the stream may have written
    draws: Draws

    def roots(self, edits: Edits) -> list[Node]:
        used = self._used(self.stream.text(edits), edits)
        return [self.stream, self.rounds, *(definition.member for definition in used)]

    def _used(self, stream: str, edits: Edits) -> list[Definition]:
        texts = {d.name: d.member.text(edits) + d.setup for d in self.definitions}
        names = reachable(stream, texts)
        return [definition for definition in self.definitions if definition.name in names]

    def _members(self, name: str, edits: Edits) -> str:
        stream = self.stream.text(edits)
        used = self._used(stream, edits)
        state = ", ".join(f"(Object) {d.name}" for d in used if d.shown)
        run = f"new {name}().run(round)"
        run = f"inPool({self.threads}, () -> {run})" if self.threads else run
        return indented("".join(d.member.text(edits) for d in used)
                        + "\nvoid run(int round) {\n" + "".join(d.setup for d in used) + stream
                        + "".join(statement.format(state) for statement in self.shows_state if state)
                        + "}\n\npublic static void main(String[] args) {\n"
                        + f"for (int round : new int[] {{{self.rounds.text(edits)}}}) {run};\n}}\n")

    def source(self, name: str, edits: Edits) -> str:
        members = self._members(name, edits)
        return f"{imports(members)}\npublic class {name} extends Prelude {{\n{members}}}\n"

    def case(self, name: str, edits: Edits, comment: str) -> str:
        """The program as a file for tests/cases, which needs no other."""
        members, prelude = self._members(name, edits), prelude_members()
        needed = reachable(members, prelude)
        members += "".join(f"\n{text}\n" for member, text in prelude.items() if member in needed)
        return f"// expect: any\n// {comment}\n{imports(members)}\npublic class {name} {{\n{members}}}\n"


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def reachable(start: str, texts: dict[str, str]) -> set[str]:
    found: set[str] = set()
    pending = [start]
    while pending:
        named = (words(pending.pop()) & texts.keys()) - found
        found |= named
        pending += [texts[name] for name in named]
    return found


def prelude_members() -> dict[str, str]:
    body = PRELUDE.read_text(encoding="utf-8").split("class Prelude {\n")[1].removesuffix("\n}\n")
    declared = re.compile(r"(?:enum|record|class|interface) (\w+)|(\w+)(?:\(| =)")
    return {"".join(declared.findall(member)[0]): member for member in body.split("\n\n")}


def imports(text: str) -> str:
    named = words(text)
    return "".join(f"import {package}.{name};\n"
                   for package, classes in IMPORTS.items() for name in classes.split() if name in named)


def indented(text: str) -> str:
    def lines() -> Iterable[str]:
        depth = 1
        for line in text.lstrip("\n").splitlines():
            depth -= line.startswith("}")
            yield "    " * (depth + 2 * line.startswith(".")) + line if line else ""
            depth += line.endswith("{")
    return "\n".join(lines()) + "\n"
