"""Whole programs: a pool, data, and one stream with its source, stages and terminal operation."""
import itertools
import random
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum

from .api import (CHOOSING_OPERATORS, COLLECTORS, COMPARABLE, LABELS, OBJECTS, OPERATORS, ORDERS, PRIMITIVE, SEEDS,
                  SOURCES, STAGES, TERMINALS, Step)
from .bodies import Bodies, Variable
from .data import CONTENTS, Data
from .functions import SPECIAL, Functions, Item, as_int
from .grammar import FEATURES, READ_ONLY, TYPES, templates
from .rows import MANY_CELLS
from .sharing import Conflicts, Sharing
from .tree import FIXED, OPTIONAL, Draws, Node, Program, fixed

HEAVY_PERCENT = 2
POOLS = [None] * 6 + [1] * 3 + [2, 2, 3, 3, 4, 5, 7, 8, 16]
SOURCE_ELEMENTS = ["int"] * 12 + ["long", "double", "Integer", "Cell"] * 3 + ["Long", "Double", "String", "Vec", "ints"]
NEW_OBJECTS = [*OBJECTS, "Integer", "Double", "Vec"]
LIGHT_FEATURES = {"math", "objects", "temporaries", "virtual", "switches"}


class Steady(IntEnum):
    """What is the same in each run on the stock JVM. Each includes those before it."""
    ELEMENTS = 0
    SEQUENCE = 1
    TREE = 2


@dataclass(frozen=True)
class Flow(Item):
    """The stream at one place of the pipeline."""
    steady: Steady = Steady.TREE
    ordered: bool = True
    sized: bool = False


def stream_class(element: str) -> str:
    return f"{element.title()}Stream" if element in PRIMITIVE else "Stream"


def name_of(step: Step, calls: slice) -> str:
    """Some of the calls that the template chains, without their arguments."""
    text = step.template.replace("‹list›", "Arrays.asList").replace("‹S›", "Stream").replace("‹s›", "stream")
    text, removed = re.sub(r"<‹E›>|‹[^›]*›\.?|new |<>|\.stream\(\)|\.isPresent|\.size", "", text), 1
    while removed:
        text, removed = re.subn(r"\([^()]*\)", "", text)
    return ".".join(text.split(".")[calls])


class Generator:
    def __init__(self, seed: int, without: Collection[str], heavy_percent: int, always: Collection[str]) -> None:
        self.rng, self.draws, numbers = random.Random(seed), Draws(), itertools.count(1)
        self.threads = self.rng.choice(POOLS)
        self.solo = self.threads == 1
        self.is_heavy = self.rng.randrange(100) < heavy_percent
        # Each program has only some of the features: then each is met in depth, and none hides the others.
        features = {name for name in FEATURES if self.chance(0.7 if name == "loops" else 0.25)} - set(without)
        features |= set(always) - {"queries"}
        if "throws" in features:
            # The items of an inner parallel stream would race to throw first.
            features.discard("parallel")
        self.has_rows = self.is_heavy and "rows" in features
        self.sets_all = self.chance(0.04)
        self.partial = not (self.has_rows or self.sets_all) and self.chance(0.25)
        is_wanted = "queries" in always or (self.chance(0.15) and "queries" not in without)
        self.is_query = is_wanted and not (self.is_heavy or self.sets_all)
        self.source, self.element = self.draw_source()
        self.solo &= "salted" not in self.source.traits
        self.sharing = self.draw_sharing()
        block = self.rng.choice([None, None, 2, 6, 64, 64]) if self.sharing == Sharing.LEAF else None
        block = None if self.is_heavy and (self.has_rows or block == 64) else block
        self.light = Bodies(self.rng, features & LIGHT_FEATURES, numbers)
        self.data = Data(Bodies(self.rng, features, numbers), self.draw_size(block))
        self.conflicts = Conflicts(self.data, self.sharing, block)
        self.functions = Functions(self.light, self.data, self.conflicts, set(SPECIAL) - set(without), self.draws)
        self.jdk_may_throw = False
        self.nesting = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, table: list[Step]) -> Step:
        weights = [step.weight * (8 if self.is_query and "query" in step.traits else 1) for step in table]
        return self.rng.choices(table, weights)[0]

    def draw_source(self) -> tuple[Step, str]:
        if self.sets_all or self.has_rows:
            return SOURCES[0], "int"
        element = self.rng.choice(SOURCE_ELEMENTS)
        barred = set() if self.solo else {"solo", "effects"} if self.partial else {"solo"}
        return self.pick([step for step in SOURCES if element in step.takes and not step.traits & barred]), element

    def draw_sharing(self) -> Sharing:
        if self.solo:
            return Sharing.ALL
        if self.partial:
            return Sharing.NOTHING
        return Sharing.LEAF if "halves" in self.source.traits and self.chance(0.65) else Sharing.PRIVATE

    def draw_size(self, block: int | None) -> str:
        if self.has_rows:
            return self.rng.choice(["2", "9 + round", "40", "70", "70 + 3 * round", MANY_CELLS])
        if block:
            return f"{block} * evenLeaves() * {self.rng.choice(['1', '(1 + round % 2)', '3' if block > 6 else '21'])}"
        if self.is_query and self.chance(0.6):
            return "8200 + 900 * round"
        if self.chance(0.4):
            leaves, off = self.rng.choice(["leafTarget()", "evenLeaves()"]), self.rng.choice(["round - 1", "1 - round"])
            return f"{self.rng.choice([1, 2, 3, 16, 33, 64])} * {leaves} + {off}"
        # Enough for several slices and a full record buffer.
        large = not self.is_heavy and self.element in PRIMITIVE and self.chance(0.03)
        size = 70_001 if large else self.rng.choice([0, 1, 2, 33, 257, 257, 600, 600, 600, 1025, 1025, 2500])
        return f"{size}{self.rng.choice(['', ' + 3 * round']) if size else ' + 17 * round'}"

    def allows(self, step: Step, flow: Flow) -> bool:
        traits = step.traits
        if flow.element not in step.takes or ("partial" in traits and not (self.partial or self.solo)):
            return False
        needs = Steady.TREE if "tree" in traits else Steady.SEQUENCE if "sequence" in traits else Steady.ELEMENTS
        return self.solo or (flow.steady >= needs and "solo" not in traits
                             and (flow.ordered or "ordered" not in traits)
                             and (flow.sharing > Sharing.NOTHING or "effects" not in traits)
                             and (flow.sharing != Sharing.LEAF or "buffers" not in traits))

    def after(self, step: Step, flow: Flow) -> Flow:
        traits = step.traits
        self.jdk_may_throw |= "throws" in traits
        if step.gives:
            number = "((int) {})" if step.gives in PRIMITIVE else "{}.intValue()"
            # A long's position is in its low bits, which a cast from double does not give.
            counts = ("keeps" in traits and flow.index in ("{}", "((int) {})", "{}.intValue()")
                      and (flow.element, step.gives) != ("long", "double"))
            flow = replace(flow, element=step.gives, index=number if counts else None)
        if "multiplies" in traits:
            flow = replace(flow, element=READ_ONLY.get(flow.element, flow.element), index=None)
        flow = replace(flow, sized=flow.sized and not traits & {"resizes", "multiplies"},
                       ordered="orders" in traits or (flow.ordered and "unorders" not in traits))
        if self.solo:
            return flow
        if "barrier" in traits and flow.sharing == Sharing.LEAF:
            flow = replace(flow, sharing=Sharing.ORDER_FREE, element=READ_ONLY.get(flow.element, flow.element))
        if traits & {"shuffles", "salted"}:
            return replace(flow, steady=Steady.ELEMENTS)
        if "cuts" in traits and not flow.sized:
            return replace(flow, steady=min(flow.steady, Steady.SEQUENCE))
        return replace(flow, steady=max(flow.steady, Steady.SEQUENCE)) if "sorts" in traits else flow

    def fill(self, template: str, flow: Flow) -> tuple[Node, Flow]:
        """Returns the stream after the template's functions, too."""
        node = fixed()
        for number, piece in enumerate(re.split("‹([^›]*)›", template)):
            if number % 2 == 0:
                piece = piece.replace("§i", as_int(flow.element, "a")).replace("§j", as_int(flow.element, "b"))
                node.parts.append(self.conflicts.named(piece).replace("↵", "\n"))
            elif piece.startswith((">", "to ")):
                result = self.any_type(piece.removeprefix(">").removeprefix("to "))
                function = self.functions.function(flow, result)
                node.parts += [function] if piece[0] == ">" else [self.mapping(flow.element, result), function, ")"]
                flow = replace(flow, element=result, index=None)
            else:
                node.parts.append(self.part(piece, flow))
        return node, flow

    def any_type(self, name: str) -> str:
        primitive = name == "*" and self.chance(0.6)
        return self.rng.choice(PRIMITIVE if primitive else NEW_OBJECTS) if name in "?*" else name

    def mapping(self, element: str, result: str) -> str:
        if result in PRIMITIVE:
            call = "map" if result == element else f"mapTo{result.title()}"
        else:
            call = "mapToObj" if element in PRIMITIVE else "map"
        self.draws.add("stage", call)
        return f"{call}(" if result in PRIMITIVE else f"<{TYPES[result][0]}>{call}("

    def part(self, placeholder: str, flow: Flow) -> str | Node:
        what, _, type_ = placeholder.partition(" ")
        type_, stream = type_ or flow.element, stream_class(flow.element)
        match what:
            case "E" | "S" | "s":
                return {"E": TYPES[type_][0], "S": stream, "s": stream[0].lower() + stream[1:]}[what]
            case "seed":
                return self.rng.choice(templates(SEEDS.get(type_, TYPES[type_][1])))
            case "op":
                return self.operator(type_)
            case "order" if type_ in COMPARABLE and self.chance(0.2):
                return f"Comparator.<{type_}>{self.rng.choice(['naturalOrder', 'reverseOrder'])}()"
            case "order":
                return self.fill(self.rng.choice(templates(ORDERS)), flow)[0]
            case "label":
                return self.fill(f"(‹E› a) -> (Object) ({self.rng.choice(templates(LABELS))})", flow)[0]
            case "collector":
                return self.collector(flow)
        item = replace(flow, sharing=Sharing.NOTHING) if what[0] == "=" and not self.solo else flow
        return self.functions.function(item, self.any_type(what.removeprefix("=")))

    def operator(self, type_: str) -> Node:
        java = TYPES[type_][0]
        if type_.lower() in (*PRIMITIVE, "integer") and self.chance(0.15):
            return fixed({"int": "Integer"}.get(type_, type_.title()), self.rng.choice(["::sum", "::sum", "::min"]))
        template = self.rng.choice(templates(OPERATORS.get(type_, CHOOSING_OPERATORS)))
        template = template.replace("§i", as_int(type_, "a")).replace("§j", as_int(type_, "b"))
        scope = self.functions.scope.plus(Variable(type_, "a"), Variable(type_, "b")).frozen()
        return fixed(f"({java} a, {java} b) -> ", self.light.expand(FIXED, template, scope, 2))

    def collector(self, flow: Flow) -> Node:
        step = self.pick([step for step in COLLECTORS
                          if flow.element in step.takes and (self.nesting < 2 or "nested" not in step.traits)])
        self.draws.add("collector", name_of(step, slice(1)))
        self.nesting += 1
        node, _ = self.fill(f"Collectors.{step.template}", self.after(step, flow))
        self.nesting -= 1
        return node

    def start(self) -> tuple[Node, Flow]:
        step, element, template = self.source, self.element, self.source.template
        self.draws.add("source", name_of(step, slice(3)))
        self.draws.add("element", element)
        index = step.index
        if held := re.search(r"‹(?:array ?(\w*)|list|make)›", template):
            type_ = held[1] or element
            contents, index = self.rng.choice(CONTENTS[type_])
            index = "{}.intValue()" if index and held[1] else index
            array = "" if held[0] == "‹make›" else self.source_array(type_, contents)
            template = re.sub(r"‹array ?\w*›", array, template).replace("‹list›", f"Arrays.asList({array})")
            template = template.replace("‹make›", self.data.seeded(contents))
        flow = Flow(element, index, self.sharing, sized="halves" in step.traits)
        return fixed(self.fill(template, flow)[0], ".parallel()"), self.after(step, flow)

    def source_array(self, element: str, contents: str) -> str:
        java = TYPES[element][0]
        if element not in PRIMITIVE:
            contents = f"filled(new {java.removesuffix('[]')}[n]{'[]' * java.count('[')}, k -> {contents})"
        if element in READ_ONLY and self.sharing >= Sharing.LEAF and self.chance(0.5):
            self.draws.add("effect", "repeated element")
            contents = self.conflicts.named(f"repeated({contents}, «peers»)")
        return self.data.define(f"{java}[]", contents, shown=element in READ_ONLY)

    def stage(self, flow: Flow, table: list[Step]) -> tuple[Node, Flow]:
        step = self.pick([step for step in table if self.allows(step, flow)])
        if "‹to" not in step.template:
            self.draws.add("stage", name_of(step, slice(None)))
        node, mapped = self.fill(step.template, flow)
        after = self.after(step, mapped)
        needed = after.element != flow.element or step.traits & {"orders", "sorts"}
        return Node(FIXED if needed else OPTIONAL, ["\n.", node]), after

    def stage_tables(self) -> list[list[Step]]:
        """What each stage is drawn from."""
        if self.chance(0.2):
            # The terminal gets the source's own elements, and so meets each kind of source.
            return [[step for step in STAGES if "passes" in step.traits]] * self.rng.choice([0, 1, 1, 2])
        # Without a plain stage at the start, many programs would have nothing for a device to do.
        first = [step for step in STAGES if "plain" in step.traits] if self.chance(0.65) else STAGES
        return [first, *[STAGES] * self.rng.choice([0, 0, 0, 0, 1, 1, 1, 1, 2, 3])]

    def stream(self) -> Node:
        node, flow = self.start()
        direct = flow.sharing > Sharing.NOTHING and flow.index and self.chance(0.5 if self.has_rows else 0.12)
        for table in [] if direct else self.stage_tables():
            stage, flow = self.stage(flow, table)
            node.parts.append(stage)
        # Whatever the stages have skipped, a terminal that takes all that is left may have effects.
        rest = replace(flow, sharing=Sharing.PRIVATE) if flow.sharing == Sharing.NOTHING else flow
        usable = [step for step in TERMINALS if self.allows(step, rest)]
        if not node.parts[2:]:
            usable = [step for step in usable if re.search("‹[^E]|->", step.template)]  # those with a function
        step = TERMINALS[0] if direct else self.pick(usable)
        self.draws.add("terminal", name_of(step, slice(-1, None)))
        self.jdk_may_throw |= "throws" in step.traits
        terminal, _ = self.fill(step.template, flow if "partial" in step.traits else rest)
        if "statement" in step.traits:
            return fixed(node, "\n.", terminal, ";\n")
        return fixed('show("result", (Object) ', node, "\n.", terminal, ");\n")

    def set_all(self) -> Node:
        self.draws.add("terminal", "parallelSetAll")
        element, name = self.rng.choice([("int", "ints"), ("long", "longs"), ("double", "reals"), ("Vec", "vecs")])
        function = self.functions.function(Item("int", "{}", self.sharing), element)
        return fixed(f"Arrays.parallelSetAll({self.conflicts.state(name)}, ", function, ");\n")

    def program(self) -> Program:
        self.draws.add("pool", str(self.threads or "common"))
        self.draws.add("sharing", self.sharing.name.lower())
        if self.is_heavy:
            self.functions.allow_heavy()
        self.functions.throws = wanted = self.chance(0.15 if self.solo else 0 if self.partial else 0.05)
        stream = self.set_all() if self.sets_all else self.stream()
        throws = wanted and not self.functions.throws
        shows = ['show("state", {});\n']
        if throws or self.jdk_may_throw:
            stream = fixed(f"showFailureOf({str(not self.jdk_may_throw).lower()}, () -> {{\n", stream, "});\n")
        if throws:
            self.draws.add("function", "uncaught exception")
            # The leaves that were still queued run after the call has ended. With more threads, when is open.
            shows = [*shows, 'WHEN_POOL_ENDS.add(() -> show("later state", {}));\n'] if self.solo else []
        # A round that repeats invites the compiler to count on its values, which the next round then changes.
        numbers = self.rng.choice(["0", "01", "01", "012", "012", *(["000012", "111110"] if self.is_heavy else [])])
        rounds = fixed(*(Node(OPTIONAL, [f"{number}, "]) for number in numbers))
        return Program(self.data.definitions, stream, rounds, self.threads, shows, self.draws)


def generate(seed: int, without: Collection[str] = (), heavy_percent: int = HEAVY_PERCENT,
             always: Collection[str] = ()) -> Program:
    return Generator(seed, without, heavy_percent, always).program()
