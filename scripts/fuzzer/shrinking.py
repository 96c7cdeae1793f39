"""Takes parts away from a failing program for as long as it still fails."""
import time
from collections.abc import Callable

from .grammar import TYPES
from .tree import FIXED, OPTIONAL, Edits, Node, Program, fixed

BATCH = 20  # candidates for one javac and one pair of JVMs

# Which of these versions of the program still compile and fail.
Oracle = Callable[[list[Edits]], list[bool]]


class Shrinker:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.edits: Edits = {}
        self.tried: set[tuple[Node, str]] = set()

    def replacements(self, node: Node) -> list[Node]:
        """Smaller things to put in a node's place, the boldest first."""
        if node.kind == FIXED:
            return []
        inside = [inner for inner in node.descendants(self.edits) if inner.kind == node.kind]
        inside.sort(key=lambda inner: -len(inner.text(self.edits)))
        if node.kind == OPTIONAL:
            return [fixed(), *inside[:3]]
        return [fixed(TYPES[node.kind][1]), *inside[:3]]

    def candidates(self) -> Edits:
        """Untried edits of parts that do not overlap, the largest parts first."""
        nodes = [node for root in self.program.roots(self.edits) for node in root.descendants(self.edits)]
        batch: Edits = {}
        covered: set[Node] = set()
        for node in sorted(nodes, key=lambda node: -len(node.text(self.edits))):
            if node in covered or len(batch) == BATCH:
                continue
            for replacement in self.replacements(node):
                attempt = (node, replacement.text(self.edits))
                if attempt not in self.tried and attempt[1] != node.text(self.edits):
                    self.tried.add(attempt)
                    batch[node] = replacement
                    # What is inside is tried at the same time only if the batch would otherwise be nearly empty.
                    covered.update(node.descendants(self.edits) if len(nodes) > 10 * BATCH and len(batch) > 5 else [])
                    break
        return batch

    def run(self, still_fails: Oracle, seconds: float) -> Edits:
        deadline, progressed = time.monotonic() + seconds, False
        while time.monotonic() < deadline:
            batch = list(self.candidates().items())
            if not batch:
                if not progressed:
                    break
                # A declaration that could not go may have lost its last use since.
                self.tried, progressed = {(node, text) for node, text in self.tried if text}, False
                continue
            verdicts = still_fails([self.edits | {node: replacement} for node, replacement in batch])
            good = [edit for edit, fails in zip(batch, verdicts) if fails]
            if good:
                self.accept(good, still_fails)
                progressed = True
        return self.edits

    def accept(self, good: list[tuple[Node, Node]], still_fails: Oracle) -> None:
        """Takes as many of the edits, each of which works alone, as work together."""
        counts = sorted({len(good), (len(good) + 1) // 2, (len(good) + 3) // 4} - {1})
        verdicts = still_fails([self.edits | dict(good[:count]) for count in counts]) if counts else []
        taken = max([1, *(count for count, fails in zip(counts, verdicts) if fails)])
        self.tried -= {(node, replacement.text(self.edits)) for node, replacement in good[taken:]}
        self.edits |= dict(good[:taken])
