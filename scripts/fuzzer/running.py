"""Compiles batches of programs, and compares what they print under Sunda with what they print on the stock JVM."""
import itertools
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from jvm import Jvm, Outcome, Site, javac

from .tree import DRIVER, PRELUDE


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
        done = javac([PRELUDE, DRIVER, *files], folder, "-nowarn", "-Xmaxerrs", "9999", "-XDshould-stop.ifError=FLOW")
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
        if trouble := outcome.trouble():
            if "BEGIN " not in outcome.stdout:
                sys.exit(f"the JVM did not start: {trouble}\n{outcome.stdout}{outcome.stderr}")
            culprit = next((name for name in pending if name not in results), pending[-1])
            company = f"It came after {pending.index(culprit)} others in one JVM, under one time limit.\n"
            results[culprit] = Result(fault=trouble, detail=company + outcome.stderr[-1500:] + outcome.crash_log[:5000])
        elif pending[-1] not in results:
            sys.exit(f"the driver stopped early:\n{outcome.stdout[-1000:]}{outcome.stderr}")
    return results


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

    def compare(self, device: str, classes: Path, expected: dict[str, Result]) -> dict[str, Result]:
        names = [name for name, result in expected.items() if not result.fault]
        results = run_all(names, lambda pending: self.jvm.sunda(device, classes, "Driver", *pending))
        for name, result in results.items():
            if not result.fault:
                result.fault, result.detail = self._fault(expected[name], result)
        return results

    def _fault(self, expected: Result, result: Result) -> tuple[str | None, str]:
        if uncaught := re.search(r"^UNCAUGHT ([\w.$]+).*", result.output, re.MULTILINE):
            return f"uncaught {uncaught[1]}", uncaught[0]
        for want, got in itertools.zip_longest(expected.output.splitlines(), result.output.splitlines()):
            if want != got:
                return "output differs", f"stock: {want}\nSunda: {got}"
        for reason in (site["declined"] for site in result.sites if site["declined"]):
            if self.hunted and re.search(self.hunted, reason):
                return "declined", reason
        return None, ""
