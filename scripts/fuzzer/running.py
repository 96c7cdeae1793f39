"""Compiles batches of programs, and compares what they print under Sunda with what they print on the stock JVM."""
import itertools
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from jvm import Jvm, Outcome, Site, javac

from .tree import DRIVER, PRELUDE
from .vectors import MODULE

JAVAC_OPTIONS = ["-nowarn", "-proc:none", "-Xmaxerrs", "9999", "-XDshould-stop.ifError=FLOW", MODULE]
RERUNS = 3
TIMED_OUT = 124  # the status with which Driver ends the JVM


@dataclass
class Result:
    """How one program went. `fault` is what kind of thing went wrong, and `detail` shows it."""
    output: str = ""
    sites: list[Site] = field(default_factory=list)
    fault: str | None = None
    detail: str = ""


def compile_batch(sources: dict[str, str], folder: Path) -> dict[str, str]:
    """Leaves the classes in the folder, and returns javac's complaint about each source that it rejects."""
    folder.mkdir(parents=True, exist_ok=True)
    rejected: dict[str, str] = {}
    for name, source in sources.items():
        (folder / f"{name}.java").write_text(source, encoding="utf-8")
    while True:
        files = [folder / f"{name}.java" for name in sources if name not in rejected]
        done = javac([PRELUDE, DRIVER, *files], folder, *JAVAC_OPTIONS)
        if done.returncode == 0:
            break
        errors = {name: line for line, name in re.findall(r"((\w+)\.java:\d+: error: .*\n.*)", done.stderr)}
        if not errors or errors.keys() - sources.keys():
            sys.exit(done.stderr)
        rejected |= errors
    for name in sources:
        (folder / f"{name}.java").unlink()
    return rejected


def run_all(names: list[str], run: Callable[[list[str]], Outcome]) -> dict[str, Result]:
    """Runs programs in one JVM, and those after one that ends it in another."""
    results: dict[str, Result] = {}
    while pending := [name for name in names if name not in results]:
        outcome = run(pending)
        for name, output in re.findall(r"^BEGIN (\w+)\n(.*?)^END \1$", outcome.stdout, re.DOTALL | re.MULTILINE):
            results[name] = Result(output, [s for s in outcome.sites or [] if s["site"].startswith(f"{name}.java:")])
        if trouble := "timed out" if outcome.status == TIMED_OUT else outcome.trouble():
            if "BEGIN " not in outcome.stdout:
                sys.exit(f"the JVM did not start: {trouble}\n{outcome.stdout}{outcome.stderr}")
            culprit = next((name for name in pending if name not in results), pending[-1])
            company = f"It came after {pending.index(culprit)} others in one JVM.\n"
            results[culprit] = Result(fault=trouble, detail=company + outcome.stderr[-3000:] + outcome.crash_log[:5000])
        elif pending[-1] not in results:
            sys.exit(f"the driver stopped early:\n{outcome.stdout[-1000:]}{outcome.stderr}")
    return results


@dataclass(frozen=True)
class Setting:
    """One way of running Sunda."""
    device: str
    policy: str
    hand_over: int = field(default=1, compare=False)  # the seed of the places where the adaptive policy changes sides

    def __str__(self) -> str:
        return f"{self.device}, {self.policy}"

    def options(self) -> str:
        """What repeats it on the command line."""
        hand_over = f" --hand-over {self.hand_over}" if self.policy == "adaptive" else ""
        return f"--device {self.device} --policy {self.policy}{hand_over}"

    def switches(self) -> list[str]:
        # Left to itself, the adaptive policy would keep such small streams on the JVM.
        hand_over = [f"GPUOffloadForcedHandOver={self.hand_over}"] if self.policy == "adaptive" else []
        return [f"GPUOffloadPolicy={self.policy}", *hand_over]


@dataclass(frozen=True)
class Judge:
    jvm: Jvm
    hunted: str | None  # a refusal whose reason matches this is a fault

    def expected(self, classes: Path, names: list[str]) -> dict[str, Result]:
        """A program that fails on the stock JVM is the generator's fault."""
        results = run_all(names, lambda pending: self.jvm.stock(classes, "Driver", *pending))
        for result in results.values():
            if "UNCAUGHT" in result.output:
                result.fault, result.detail = "uncaught exception", result.output
        return results

    def mark_unsteady(self, classes: Path, expected: dict[str, Result], names: list[str]) -> None:
        """Runs programs on the stock JVM again. One that prints something else is the generator's fault, too."""
        for _ in range(RERUNS):
            for name, again in self.expected(classes, [name for name in names if not expected[name].fault]).items():
                if difference := first_difference(expected[name].output, again.output, "again"):
                    expected[name].fault, expected[name].detail = "unsteady", difference

    def compare(self, setting: Setting, classes: Path, expected: dict[str, Result]) -> dict[str, Result]:
        """Leaves out the programs that are, or turn out to be, at fault on the stock JVM."""
        def run(pending: list[str]) -> Outcome:
            return self.jvm.sunda(setting.device, classes, "Driver", *pending, switches=setting.switches())

        results = run_all([name for name, result in expected.items() if not result.fault], run)
        for name, result in results.items():
            if not result.fault:
                result.fault, result.detail = self._fault(expected[name], result)
        self.mark_unsteady(classes, expected, [name for name, result in results.items() if result.fault])
        return {name: result for name, result in results.items() if not expected[name].fault}

    def _fault(self, expected: Result, result: Result) -> tuple[str | None, str]:
        if uncaught := re.search(r"^UNCAUGHT ([\w.$]+).*", result.output, re.MULTILINE):
            return f"uncaught {uncaught[1]}", uncaught[0]
        if difference := first_difference(expected.output, result.output, "Sunda"):
            return f"{difference.split(':')[1].strip()} differs", difference
        for reason in (site["declined"] for site in result.sites if site["declined"]):
            if self.hunted and re.search(self.hunted, reason):
                return "declined", reason
        return None, ""


def first_difference(stock: str, other: str, label: str) -> str | None:
    for want, got in itertools.zip_longest(stock.splitlines(), other.splitlines(), fillvalue="length: ends here"):
        if want != got:
            return f"stock: {want}\n{label}: {got}"
    return None
