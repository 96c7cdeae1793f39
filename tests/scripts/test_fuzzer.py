"""The fuzzer must notice faults and shrink them. These tests plant the faults, so they need no agent."""
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from fuzzer.api import COLLECTORS, SOURCES, STAGES, TERMINALS
from fuzzer.pipelines import generate
from fuzzer.running import Judge, Setting, compile_batch, run_all
from fuzzer.shrinking import Shrinker
from fuzzer.tree import Edits
from jvm import Jvm, Outcome, default_jdk

STOCK = Jvm(default_jdk() or Path(), Path(), timeout=300, flags=["-XX:TieredStopAtLevel=1"])


class Scripted(Jvm):
    """A's output is wrong under Sunda, B's changes from run to run, and C's is right."""
    runs = 0

    def stock(self, classes: Path, *program: str) -> Outcome:
        Scripted.runs += 1
        return self.prints(program, A=1, B=Scripted.runs, C=3)

    def sunda(self, device: str, classes: Path, *program: str, switches: object = ()) -> Outcome:
        return self.prints(program, A=0, B=0, C=3)

    def prints(self, program: tuple[str, ...], **values: int) -> Outcome:
        return Outcome(0, "".join(f"BEGIN {name}\nresult: {values[name]}\nEND {name}\n" for name in program[1:]), "")


class FuzzerTest(unittest.TestCase):
    def test_a_seed_gives_one_program(self) -> None:
        sources = [generate(seed).source("A", {}) for seed in range(20)]
        self.assertEqual(sources, [generate(seed).source("A", {}) for seed in range(20)])
        self.assertEqual(len(set(sources)), 20)

    def test_a_feature_can_be_left_out(self) -> None:
        self.assertTrue(any("switch" in generate(seed, [], 100).source("A", {}) for seed in range(40)))
        self.assertFalse(any("switch" in generate(seed, ["switches"], 100).source("A", {}) for seed in range(40)))

    def test_the_templates_have_every_method_of_the_stream_api(self) -> None:
        classes = [f"java.util.stream.{name}" for name in "Collectors Stream IntStream LongStream DoubleStream".split()]
        listing = subprocess.run([STOCK.home / "bin/javap", "-public", *classes], capture_output=True, text=True,
                                 check=True).stdout
        # The first two are drawn by `‹to T›`, the next two make no parallel work, and the last is newer than JDK 17.
        others = {"mapToLong", "mapToDouble", "empty", "ofNullable", "gather"}
        text = " ".join(step.template for step in [*SOURCES, *STAGES, *TERMINALS, *COLLECTORS])
        self.assertEqual(set(re.findall(r"(\w+)\(", listing)) - others - set(re.findall(r"\w+", text)), set())

    def test_programs_are_steady_on_the_stock_jvm(self) -> None:
        sources = {f"A{seed}": generate(seed, [], 10).source(f"A{seed}", {}) for seed in range(40)}
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(compile_batch(sources, Path(folder)), {})
            judge = Judge(STOCK, None)
            expected = judge.expected(Path(folder), list(sources))
            judge.mark_unsteady(Path(folder), expected, list(sources))
        self.assertEqual({name: result.detail for name, result in expected.items() if result.fault}, {})
        self.assertTrue(all(result.output for result in expected.values()))

    def test_output_shows_bits_classes_and_order_but_not_which_nan(self) -> None:
        pairs = ["0.0, -0.0", "new double[] {0.3}, new double[] {Math.nextUp(0.3)}", "1, 1L",
                 "new ArrayList<>(List.of(1)), new LinkedList<>(List.of(1))",
                 "new LinkedHashSet<>(List.of(1, 2)), new LinkedHashSet<>(List.of(2, 1))",
                 "new float[] {Float.NaN}, new float[] {Float.intBitsToFloat(-1)}",
                 "Double.NaN, Double.longBitsToDouble(-1)"]
        source = ("import java.util.*; public class A extends Prelude { public static void main(String[] args) {"
                  + "".join(f'show("", {pair});' for pair in pairs) + "}}")
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(compile_batch({"A": source}, Path(folder)), {})
            digests = re.findall(r"#\w+", STOCK.stock(Path(folder), "A").stdout)
        self.assertEqual([a == b for a, b in zip(digests[::2], digests[1::2])], [False] * 5 + [True] * 2)

    def test_an_unsteady_program_is_not_blamed_on_sunda(self) -> None:
        judge = Judge(Scripted(Path(), Path(), 1), None)
        expected = judge.expected(Path(), ["A", "B", "C"])
        results = judge.compare(Setting("cpu", "always"), Path(), expected)
        self.assertEqual({name: result.fault for name, result in results.items()}, {"A": "result differs", "C": None})
        self.assertEqual(expected["B"].fault, "unsteady")

    def test_a_crash_is_blamed_on_one_program_and_the_rest_still_run(self) -> None:
        def run(names: list[str]) -> Outcome:
            if "B" in names:
                return Outcome(134, "BEGIN A\n1\nEND A\nBEGIN B\n", "")
            return Outcome(0, "BEGIN C\n3\nEND C\n", "")

        results = run_all(["A", "B", "C"], run)
        self.assertEqual([(result.output, result.fault) for result in results.values()],
                         [("1\n", None), ("", "exit status 134"), ("3\n", None)])

    def test_shrinking_keeps_the_fault_and_little_else(self) -> None:
        def is_faulty(source: str) -> bool:
            return " << " in source

        programs = (generate(seed, [], 100) for seed in range(1000))
        program = next(p for p in programs if is_faulty(text := p.source("A", {})) and len(text) > 5000)

        def still_fails(versions: list[Edits]) -> list[bool]:
            return [is_faulty(program.source("A", edits)) for edits in versions]

        shrunk = program.source("A", Shrinker(program).run(still_fails, seconds=600))
        self.assertTrue(is_faulty(shrunk))
        self.assertLess(len(shrunk), 1200, shrunk)

    def test_programs_compile_as_cases_of_their_own(self) -> None:
        sources = {f"Case{seed}": generate(seed).case(f"Case{seed}", {}, "A test.") for seed in range(20)}
        with tempfile.TemporaryDirectory() as folder:
            rejected = compile_batch(sources | {"Bad": "class Bad { int x = y; }"}, Path(folder))
        self.assertEqual(list(rejected), ["Bad"])
