"""For `benchmark --limits`: what a call costs beside its kernel, how it grows with the items, and its memory."""
import sys
from copy import copy
from dataclasses import dataclass, replace

from jvm import ROOT, Items, Jvm, compiled, kernel_millis

SAMPLE = ROOT / "samples/limits"
FEW_ITEMS, FEW_ITEMS_ROUNDS = 1000, 6000
# The least of three numbers of items, each ten times the one before, at the full size.
KINDS = {"update": 1_000_000, "sum": 10_000_000, "particles": 100_000}
ROWS, REWRITTEN_ROUNDS = 20_000, 200
MOST_MICROS_FOR_FEW, MOST_MICROS_FOR_ROWS, MOST_REWRITTEN_RATIO = 20, 25, 1.05
QUERIES, QUERY_ITEMS, LEAST_QUERY_SPEED_UP = ("sort", "count-10", "count-10k", "count-1m"), 100_000_000, 8
# An item that brings a collector a late key is resumed.
MOST_RESUMED_SHARE_OF_COUNTS = 0.01
MOST_GROWTH, MOST_HOST_MEGABYTES = 12, 512


@dataclass(frozen=True)
class Run:
    millis: float
    mean_millis: float
    kernel_millis: float
    megabytes: int
    jvm_millis: float | None
    faults: list[str]


@dataclass(frozen=True)
class Row:
    what: str
    figure: str
    limit: str
    holds: bool
    faults: list[str]

    def cells(self) -> list[str]:
        return [self.what, self.figure, self.limit, "; ".join(self.faults) or ("holds" if self.holds else "EXCEEDED")]


class Limits:
    def __init__(self, jvm: Jvm, device: str, full: bool, rounds: int, compare: bool) -> None:
        # A heap that is resident from the start, so that all growth is beyond it.
        heap = "2g" if full else "512m"
        self.jvm = replace(jvm, flags=[f"-Xms{heap}", f"-Xmx{heap}", "-XX:+AlwaysPreTouch", *jvm.flags])
        self.device, self.full, self.rounds, self.compare = device, full, rounds, compare

    def run(self, kind: str, items: int, rounds: int, *switches: str) -> Run:
        program = ["limits.Limits", kind, str(items), str(rounds)]
        outcome = self.jvm.sunda(self.device, compiled(SAMPLE), *program, switches=switches)
        sys.stderr.write(outcome.stderr)
        if trouble := outcome.trouble():
            sys.exit(f"{kind} of {items} items: {trouble}")
        millis, mean, megabytes, digest = outcome.stdout.split()
        sites, faults = outcome.sites or [], []
        ran = Items.of(sites)
        most_resumed = MOST_RESUMED_SHARE_OF_COUNTS * ran.total if kind.startswith("count") else 0
        if ran.jvm > 0 or ran.total != items * rounds or ran.resumed > most_resumed:
            faults.append(f"NOT OFFLOADED: {ran}")
        stock = self.jvm.stock(compiled(SAMPLE), *program).stdout.split() if self.compare else []
        if self.compare and stock[3:] != [digest]:
            faults.append("DIFFERS from the JVM")
        kernel = sum(kernel_millis(site, rounds) for site in sites)
        return Run(float(millis), float(mean), kernel, int(megabytes), float(stock[0]) if stock else None, faults)

    def of_kind(self, kind: str) -> list[Row]:
        few = self.run(kind, FEW_ITEMS, FEW_ITEMS_ROUNDS)
        micros = 1000 * few.millis
        rows = [Row(f"{kind}, {FEW_ITEMS:,} items: a warm call",
                    f"{micros:.1f} us, {micros - 1000 * few.kernel_millis:.1f} beyond the kernel",
                    f"{MOST_MICROS_FOR_FEW} us", micros <= MOST_MICROS_FOR_FEW, few.faults)]
        sizes = [KINDS[kind] * 10**step // (1 if self.full else 10) for step in range(3)]
        runs = [self.run(kind, items, self.rounds) for items in sizes]
        for items, before, run in zip(sizes[1:], runs, runs[1:]):
            growth = run.millis / before.millis
            rows.append(Row(f"{kind}, {items:,} items: over a tenth of them",
                            f"{run.millis:.2f} / {before.millis:.2f} ms = {growth:.1f}", str(MOST_GROWTH),
                            growth <= MOST_GROWTH, sorted({*before.faults, *run.faults})))
        # The driver's own memory cannot be told from the compiler's; a call of few items has both.
        more = runs[-1].megabytes - few.megabytes
        rows.append(Row(f"{kind}, {sizes[-1]:,} items: host memory", f"{more} MB more than {few.megabytes} for few",
                        f"{MOST_HOST_MEGABYTES} MB", more <= MOST_HOST_MEGABYTES, []))
        return rows

    def streamed(self) -> Row:
        items, allowed = (100_000_000, 256) if self.full else (20_000_000, 64)
        run = self.run("update", items, self.rounds, f"GPUOffloadDeviceMemory={allowed}m")
        return Row(f"update, {8 * items >> 20} MB through {allowed} MB of the device", f"{run.millis:.2f} ms", "", True,
                   run.faults)

    def resident(self) -> Row:
        run = self.run("rows", ROWS, FEW_ITEMS_ROUNDS if self.full else 100)
        micros = 1000 * (run.millis - run.kernel_millis)
        return Row(f"{ROWS:,} unchanged rows, 10 MB: beyond the kernel", f"{micros:.1f} of {1000 * run.millis:.1f} us",
                   f"{MOST_MICROS_FOR_ROWS} us", micros <= MOST_MICROS_FOR_ROWS, run.faults)

    def rewritten(self, kind: str) -> Row:
        items = 10_000_000 if self.full else 500_000
        tracked, copied = (self.run(kind, items, REWRITTEN_ROUNDS, f"{sign}GPUOffloadResidentData") for sign in "+-")
        ratio = tracked.mean_millis / copied.mean_millis
        return Row(f"{items:,} items, {kind} for each call: over no tracking",
                   f"{tracked.mean_millis:.2f} / {copied.mean_millis:.2f} ms = {ratio:.2f}", str(MOST_REWRITTEN_RATIO),
                   ratio <= MOST_REWRITTEN_RATIO, sorted({*tracked.faults, *copied.faults}))

    def query(self, kind: str) -> list[Row]:
        items = QUERY_ITEMS if self.full else QUERY_ITEMS // 50
        roomy = copy(self)
        if self.full:
            roomy.jvm = replace(self.jvm, flags=[*self.jvm.flags, "-Xms16g", "-Xmx16g"])
        tenth, whole = (roomy.run(kind, size, self.rounds) for size in (items // 10, items))
        growth = whole.millis / tenth.millis
        rows = [Row(f"{kind}, {items:,} longs: over a tenth of them",
                    f"{whole.millis:.2f} / {tenth.millis:.2f} ms = {growth:.1f}", str(MOST_GROWTH),
                    growth <= MOST_GROWTH, sorted({*tenth.faults, *whole.faults}))]
        if whole.jvm_millis:
            speed_up = whole.jvm_millis / whole.millis
            rows.append(Row(f"{kind}, {items:,} longs: the JVM over Sunda",
                            f"{whole.jvm_millis:.2f} / {whole.millis:.2f} ms = {speed_up:.1f}",
                            f"at least {LEAST_QUERY_SPEED_UP}", speed_up >= LEAST_QUERY_SPEED_UP, []))
        return rows

    def rows(self) -> list[Row]:
        return [*(row for kind in KINDS for row in self.of_kind(kind)), self.streamed(), self.resident(),
                *map(self.rewritten, ("rewritten", "refilled")), *(row for kind in QUERIES for row in self.query(kind))]
