"""What a run has covered: what was drawn, how much of it reached a device, and where the time went."""
import os
import re
import textwrap
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from heapq import nlargest

from jvm import Items

from .running import Result, Setting
from .tree import Draws, Program

# The lambdas of the pipeline under test have generated parameters. Those that set up its data do not.
LAMBDA = re.compile(r"\bv\d+\)? ->")
LONGEST_SHOWN = 3


def outline(program: Program) -> str:
    return " ".join(f"{category}={name}" if category in ("pool", "sharing", "effect") else name
                    for category, name in program.draws)


@dataclass
class Reach:
    programs: int = 0
    offloaded: int = 0  # programs of which a device finished an item
    lambdas: int = 0  # of those
    items: Items = Items()


class Tally:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.programs = 0
        self.draws = Draws()
        self.reach: dict[Setting, Reach] = defaultdict(Reach)
        self.refusals: Counter[str] = Counter()
        self.seconds: dict[str, float] = defaultdict(float)
        self.compile_seconds = 0.0
        self.longest_compiling: list[tuple[float, str]] = []

    @contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        with self.lock:
            self.seconds[phase] += time.monotonic() - started

    def drew(self, program: Program) -> None:
        with self.lock:
            self.programs += 1
            self.draws.update(program.draws)

    def ran(self, setting: Setting, result: Result, name: str, source: str) -> None:
        items = Items.of(result.sites)
        with self.lock:
            reach = self.reach[setting]
            reach.programs += 1
            reach.items += items
            if items.device:
                reach.offloaded += 1
                reach.lambdas += len(LAMBDA.findall(source))
            self.refusals.update(re.sub(r"\d+", "N", site["declined"]) for site in result.sites if site["declined"])
            compiling = sum(site["millis"]["compile"] for site in result.sites) / 1000
            self.compile_seconds += compiling
            self.longest_compiling = nlargest(LONGEST_SHOWN, [*self.longest_compiling, (compiling, name)])

    def idle_settings(self) -> list[Setting]:
        """One program may well stay on the JVM, but not several in a row."""
        return [setting for setting, reach in self.reach.items() if reach.programs >= 10 and not reach.offloaded]

    def summary(self) -> str:
        drawn = defaultdict(list)
        for (category, name), count in self.draws.most_common():
            drawn[category].append(f"{name}\N{NO-BREAK SPACE}{count}")
        lines = [textwrap.fill(f"{category}: {', '.join(counts)}", 120, subsequent_indent="    ")
                 .replace("\N{NO-BREAK SPACE}", " ") for category, counts in sorted(drawn.items())]
        lines += [f"{count:6} declined: {reason[:200]}" for reason, count in self.refusals.most_common(8)]
        lines += [f"{setting}: {reach.programs} programs, {reach.offloaded} of them offloaded, "
                  f"with {reach.lambdas} lambdas; items: {reach.items}" for setting, reach in self.reach.items()]
        each = 1000 / max(self.programs, 1)
        phases = ", ".join(f"{phase} {seconds * each:.0f}" for phase, seconds in self.seconds.items())
        lines.append(f"Milliseconds for a program: {sum(os.times()[:4]) * each:.0f} of processor time. "
                     f"Elapsed: {phases}; Sunda's compiler {self.compile_seconds * each:.0f}.")
        longest = ", ".join(f"{name} {seconds:.1f}" for seconds, name in self.longest_compiling)
        lines.append(f"Most seconds in Sunda's compiler: {longest}.")
        return "\n".join(lines)
