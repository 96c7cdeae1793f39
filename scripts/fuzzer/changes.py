"""Programs whose streams come back to the same large data, which is changed in many ways between calls and during them.

Every array's elements and every object's fields have two sides, which lie interleaved. What runs at the same time keeps
to different sides, so a program is steady although its threads share every page and every card.
"""
import random
import re
from dataclasses import dataclass

from .tree import OPTIONAL, Definition, Draws, Node, Program, fixed

ELEMENTS = {"byte": 1, "short": 2, "int": 4, "long": 8, "float": 4, "double": 8}


@dataclass(frozen=True)
class Action:
    """In `code`, X and Y are two arrays and T is X's type. It can use `side`, and `turn`, which is new each time."""
    name: str
    code: str
    writes: bool = True
    keeps_to_its_side: bool = True


HALF = "IntStream.range(0, X.length / 2).parallel()"
OVER_ROWS = "IntStream.range(0, rows.length).parallel()"
OVER_BUFFER = "IntStream.range(0, direct.capacity() / 8).parallel()"
SOME_OF_Y = "Y[(mixed(i) >>> 1) % (Y.length / 2) * 2 + side]"
STREAMS = [
    Action("sum", f"return {HALF}.mapToLong(i -> (long) X[2 * i + side] * (i | 1)).sum();", writes=False),
    Action("gather", f"return IntStream.range(0, 3000).parallel().mapToLong(i -> (long) {SOME_OF_Y} + i).sum();",
           writes=False),
    Action("map", f"return Arrays.hashCode({HALF}.map(i -> (int) X[2 * i + side] + turn).toArray());", writes=False),
    Action("update", f"{HALF}.forEach(i -> X[2 * i + side] += (T) {SOME_OF_Y});"),
    Action("update a few", f"{HALF}.forEach(i -> {{\nif (mixed(i + turn) % 9001 == 0) X[2 * i + side]++;\n}});"),
    Action("update and exit", f"{HALF}.forEach(i -> {{\nX[2 * i + side]++;\ntry {{\n"
           "X[2 * i + side] += (T) (100 / ((i + turn) % 20011));\n} catch (ArithmeticException e) {\n"
           "X[2 * i + side]--;\n}\n});"),
    Action("overwrite", "IntStream.range(0, X.length).parallel().forEach(i -> X[i] = (T) (mixed(i + turn) >> 20));",
           keeps_to_its_side=False),
    Action("sum rows", f"return {OVER_ROWS}.mapToLong(i -> {{\nlong sum = 0;\n"
           "for (int j = side; j < rows[i].length; j += 2) sum = 31 * sum + rows[i][j];\n"
           "return sum * (i | 1);\n}).sum();", writes=False),
    Action("update rows", f"{OVER_ROWS}.forEach(i -> {{\n"
           "for (int j = side; j < rows[i].length; j += 2) rows[i][j] += i;\n});"),
    Action("sum objects", "return Arrays.stream(graph).parallel()"
           ".mapToLong(c -> (side == 0 ? c.i : c.l) * 3 + c.next.row[side] * (long) c.position).sum();", writes=False),
    Action("update objects", "Arrays.stream(graph).parallel().forEach(c -> {\nif (side == 0) c.i += c.next.row[0];\n"
           "else c.l += c.next.row[1];\n});"),
    Action("sum buffer", f"return {OVER_BUFFER}.mapToLong(i -> direct.getInt(8 * i + 4 * side) * (i | 1L)).sum();",
           writes=False),
    Action("update buffer", f"{OVER_BUFFER}.forEach(i -> {{\n"
           "if (i % 5000 == turn) direct.putInt(8 * i + 4 * side, i);\n});"),
]
CHANGES = [
    Action("store", "X[place(turn, X.length / 2) * 2 + side] = (T) turn;"),
    Action("store all", "for (int i = side; i < X.length; i += 2) X[i] += 1;"),
    Action("fill", "int at = place(turn, X.length - 999);\nArrays.fill(X, at, at + 999, (T) turn);",
           keeps_to_its_side=False),
    Action("arraycopy", "System.arraycopy(X, 0, X, place(turn, X.length - 999), 999);", keeps_to_its_side=False),
    Action("new array", "X = X.clone();\nX[turn]++;", keeps_to_its_side=False),
    Action("Unsafe", "ByteBuffer.wrap(byteData).putLong(place(turn, byteData.length - 8), mixed(turn));",
           keeps_to_its_side=False),
    Action("native code", "deflateInto(ByteBuffer.wrap(byteData), turn);", keeps_to_its_side=False),
    Action("store in a row", "rows[place(turn, rows.length)][side] = turn;"),
    Action("swap rows", "Collections.swap(Arrays.asList(rows), turn, place(turn, rows.length));",
           keeps_to_its_side=False),
    Action("new row", "rows[place(turn, rows.length)] = ints(20 + turn, turn);", keeps_to_its_side=False),
    Action("equal row", "int at = place(turn, rows.length);\nrows[at] = rows[at].clone();", writes=False),
    Action("store in an object", "Cell c = graph[place(turn, graph.length)];\nc.row[side]++;\n"
           "if (side == 0) c.i++;\nelse c.l++;"),
    Action("link", "graph[place(turn, graph.length)].next = new Cell(0, 0, ints(2, turn));", keeps_to_its_side=False),
    Action("equal link", "Cell c = graph[place(turn, graph.length)];\nc.row = c.row.clone();", writes=False),
    Action("store in the buffer", "direct.putInt(8 * place(turn, direct.capacity() / 8) + 4 * side, turn);"),
    Action("native code in the buffer", "deflateInto(direct.duplicate(), turn);", keeps_to_its_side=False),
    Action("system call", "readZerosInto(direct.duplicate(), turn);", keeps_to_its_side=False),
    Action("new buffer", "direct = ByteBuffer.allocateDirect(direct.capacity()).put(direct.duplicate()).clear();\n"
           "direct.put(turn, (byte) 1);", keeps_to_its_side=False),
]
DATA = [*(f"{element}Data" for element in ELEMENTS), "rows", "graph", "direct"]


class History:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.draws = Draws()
        self.definitions = [*map(self.array, ELEMENTS), *self.other_data()]
        self.arrays = self.rng.sample(list(ELEMENTS), 2)

    def array(self, element: str) -> Definition:
        name, length = f"{element}Data", self.rng.randrange(140_000, 400_000) // ELEMENTS[element] // 2 * 2
        return Definition(name, fixed(f"{element}[] {name} = new {element}[{length}];\n"),
                          f"for (int i = 0; i < {name}.length; i++) {name}[i] = ({element}) (mixed(i) >> 16);\n")

    def other_data(self) -> list[Definition]:
        width = self.rng.choice([4, 60, 700, 5000])
        rows, cells = max(self.rng.randrange(45_000, 90_000) // (width + 8), 300), self.rng.randrange(1500, 4000)
        return [
            Definition("rows",
                       fixed(f"int[][] rows = filled(new int[{rows}][], k -> ints({width} + k % 3 * 2, k));\n")),
            Definition("graph", fixed(f"Cell[] graph = filled(new Cell[{cells}], k -> new Cell(k, k, ints(2, k)));\n"),
                       "for (int k = 0; k < graph.length; k++) {\ngraph[k].next = graph[place(k, graph.length)];\n"
                       "graph[k].position = k;\n}\n"),
            Definition("direct",
                       fixed(f"ByteBuffer direct = ByteBuffer.allocateDirect({self.rng.randrange(18, 45) << 13});\n"),
                       "for (int i = 0; i < direct.capacity(); i += 4) direct.putInt(i, mixed(i));\n"),
        ]

    def code_of(self, action: Action) -> str:
        first, second = self.rng.sample(self.arrays, 2)
        names = {"X": f"{first}Data", "Y": f"{second}Data", "T": first}
        return re.sub(r"\b[XYT]\b", lambda match: names[match[0]], action.code)

    def define(self, category: str, action: Action, code: str) -> str:
        self.draws.add(category, action.name)
        name = f"action{len(self.definitions)}"
        end = "" if code.startswith("return") else "\nreturn 0;"
        self.definitions.append(Definition(name, fixed(f"\nlong {name}(int side, int turn) {{\n{code}{end}\n}}\n")))
        return name

    def program(self) -> Program:
        codes = {action: self.code_of(action) for action in self.rng.sample(STREAMS, self.rng.choice([2, 2, 3]))}
        used = {name for code in codes.values() for name in data_in(code)}
        streams = {self.define("repeated stream", action, code): action for action, code in codes.items()}
        fitting = [(action, code) for action in CHANGES if data_in(code := self.code_of(action)) & used]
        changes = {self.define("change", *each): each[0] for each in self.rng.sample(fitting, min(len(fitting), 4))}
        steps = [Node(OPTIONAL, [self.step(streams, changes, turn)]) for turn in range(self.rng.randrange(12, 28))]
        state = f'show("state", {", ".join(f"checksum({name})" for name in sorted(used))});\n'
        return Program(self.definitions, fixed(*steps, state), fixed("0"), None, [], self.draws)

    def step(self, streams: dict[str, Action], changes: dict[str, Action], turn: int) -> str:
        def repeated(name: str, side: int, times: int) -> str:
            return f"repeat({times}, k -> {name}({side}, {turn} + k))"

        stream, side, chance = self.rng.choice(list(streams)), self.rng.randrange(2), self.rng.random()
        calls = repeated(stream, side, self.rng.choice([1, 1, 2, 4]))
        # What replaces an object by an equal one would lose the writes that are made meanwhile.
        others = {name: action for name, action in (streams | changes).items() if action.keeps_to_its_side
                  and (action.writes or name in streams or not streams[stream].writes)}
        if chance < 0.25 and streams[stream].keeps_to_its_side:
            other = self.rng.choice(list(others))
            self.draws.add("beside a stream", "stream" if other in streams else "change")
            beside = repeated(other, 1 - side, 3 if other in streams or others[other].name == "store all" else 200)
            return f'show("{turn}", together(() -> {calls}, () -> {beside}));\n'
        if chance < 0.28:
            self.draws.add("change", "collection")
            return "System.gc();\n"
        is_changed = changes and chance < 0.7
        change = f"{self.rng.choice(list(changes))}({self.rng.randrange(2)}, {turn});\n" if is_changed else ""
        return f'{change}show("{turn}", {calls});\n'


def data_in(code: str) -> set[str]:
    return set(re.findall(rf"\b({'|'.join(DATA)})\b", code))


def generate(seed: int) -> Program:
    return History(seed).program()
