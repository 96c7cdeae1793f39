"""The fuzzer must notice faults and shrink them. These tests plant the faults, so they need no agent."""
import tempfile
import unittest
from pathlib import Path

from fuzzer.pipelines import generate
from fuzzer.running import compile_batch, run_all
from fuzzer.shrinking import Shrinker
from fuzzer.tree import Edits
from jvm import Outcome


class FuzzerTest(unittest.TestCase):
    def test_a_seed_gives_one_program(self) -> None:
        sources = [generate(seed).source("A", {}) for seed in range(20)]
        self.assertEqual(sources, [generate(seed).source("A", {}) for seed in range(20)])
        self.assertEqual(len(set(sources)), 20)

    def test_a_feature_can_be_left_out(self) -> None:
        self.assertTrue(any("switch" in generate(seed).source("A", {}) for seed in range(40)))
        self.assertFalse(any("switch" in generate(seed, ["switches"]).source("A", {}) for seed in range(40)))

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

        programs = (generate(seed) for seed in range(1000))
        program = next(p for p in programs if is_faulty(text := p.source("A", {})) and len(text) > 5000)

        def still_fails(versions: list[Edits]) -> list[bool]:
            return [is_faulty(program.source("A", edits)) for edits in versions]

        shrunk = program.source("A", Shrinker(program).run(still_fails, seconds=600))
        self.assertTrue(is_faulty(shrunk))
        self.assertLess(len(shrunk), 1200, shrunk)

    def test_programs_compile_as_cases_of_their_own(self) -> None:
        sources = {f"Case{seed}": generate(seed).case(f"Case{seed}", {}, "A test.") for seed in range(8)}
        with tempfile.TemporaryDirectory() as folder:
            rejected = compile_batch(sources | {"Bad": "class Bad { int x = y; }"}, Path(folder))
        self.assertEqual(list(rejected), ["Bad"])
