"""The runners must fail when Sunda does, and say what is wrong with their own arguments."""
import subprocess
import tempfile
import unittest
from pathlib import Path

from jvm import ROOT, Outcome
from programs import Comparison, Run

PRINTS_ITS_PROCESS = """// expect: any
public class Unsteady {
    public static void main(String[] args) { System.out.println(ProcessHandle.current().pid()); }
}
"""

THROWS_ITS_PROPERTY = """// expect: any
// flags: -XX:+UseSerialGC -Dcolour=teal
public class Flagged {
    public static void main(String[] args) { throw new Error("the colour is " + System.getProperty("colour")); }
}
"""


class RunnersTest(unittest.TestCase):
    def assert_fails(self, complaint: str, script: str, *arguments: str) -> None:
        done = subprocess.run([ROOT / "scripts" / script, *arguments], capture_output=True, text=True, check=False)
        self.assertNotEqual(done.returncode, 0, done.stdout)
        self.assertIn(complaint, done.stdout + done.stderr)

    def test_a_case_that_stays_on_the_jvm_fails(self) -> None:
        self.assert_fails("items on a device", "cases", "WideningMultiply", "--switch=GPUOffloadExclude=Widening*")

    def test_a_case_with_other_output_fails(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            cases = Path(folder, "unsteady cases")
            cases.mkdir()
            (cases / "Unsteady.java").write_text(PRINTS_ITS_PROCESS, encoding="utf-8")
            self.assert_fails("output differs at line 1", "cases", "--dir", str(cases))

    def test_a_case_runs_with_its_own_flags_and_collector(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            cases = Path(folder, "flagged cases")
            cases.mkdir()
            (cases / "Flagged.java").write_text(THROWS_ITS_PROPERTY, encoding="utf-8")
            self.assert_fails("the colour is teal", "cases", "--dir", str(cases), "--flag=-XX:+UseG1GC")

    def test_programs_differ_if_either_run_does(self) -> None:
        stock = Run(9, 4, 3, ["a", "b"], [])
        self.assertIsNone(Comparison("Sales", stock, Run(3, 2, 2, ["a", "b"], []), None).fault())
        self.assertEqual(Comparison("Sales", stock, Run(3, 2, 2, ["a", "b"], []), None).speed_ups(), (3, 1.5))
        self.assertIn("DIFFER", Comparison("Sales", stock, Run(3, 2, 2, ["c", "b"], []), None).fault() or "")
        self.assertIn("DIFFER", Comparison("Sales", stock, stock, Run(3, 2, 2, ["a", "c"], [])).fault() or "")
        broken_off = Run.of("Sales", Outcome(0, "Sales 5 a", ""))
        self.assertIn("NO RESULT", Comparison("Sales", stock, broken_off, None).fault() or "")

    def test_medians_keep_every_digest_and_any_failure(self) -> None:
        runs = [Run(9, 4, 3, ["a", "b"], []), Run(1, 9, 1, ["a", "b"], []), Run(5, 1, 2, ["a", "c"], [])]
        self.assertEqual(Run.median_of(runs), Run(5, 4, 2, ["a", "b", "a", "b", "a", "c"], []))
        stock = Run.median_of(runs[:1] * 3)
        self.assertIn("DIFFER", Comparison("Sales", stock, Run.median_of(runs), None).fault() or "")
        self.assertIsNone(Run.median_of([runs[0], None]))

    def test_fuzzing_that_offloads_nothing_fails(self) -> None:
        self.assert_fails("Nothing was offloaded", "fuzz", "--count", "30", "--device", "cpu", "--switch=-GPUOffload")

    def test_a_benchmark_whose_jvm_fails_has_no_result(self) -> None:
        self.assert_fails("NO RESULT from sunda", "benchmark", "blur", "--columns", "sunda", "--device", "abacus")

    def test_wrong_arguments_are_named(self) -> None:
        self.assert_fails("there is no case Absent", "cases", "Absent")
        self.assert_fails("'blurr' is not one of", "benchmark", "blurr")
        self.assert_fails("'blur' is not one of SmileTsne", "benchmark", "--programs", "blur")
        self.assert_fails("--limits does not go with --programs", "benchmark", "--programs", "--limits")
        self.assert_fails("there is no JDK 7", "cases", "--jdk", "7")
        self.assert_fails("'0' is not a positive", "benchmark", "--rounds", "0")
        self.assert_fails("'loop' is not one of", "fuzz", "--without", "loop")
        self.assert_fails("no bin/jlink in", "bundle", "--runtime", str(ROOT / "docs"))
