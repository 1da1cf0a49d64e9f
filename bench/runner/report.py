"""Results as Markdown tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .cases import Case
from .contest import Outcome


@dataclass(frozen=True)
class Result:
    case: Case
    outcomes: list[Outcome]
    floor_seconds: float | None

    def rival(self, ours: Outcome) -> Outcome | None:
        """The fastest peer that ends with the same result, or failing that with any."""
        peers = [each for each in self.outcomes if not each.contender.ours]
        alike = [each for each in peers if each.contender.into == ours.contender.into]
        return min(alike or peers, key=lambda each: each.median.seconds, default=None)

    def markdown(self) -> str:
        floor = f"; the floor is {self.floor_seconds:.3f} s" if self.floor_seconds else ""
        modelled = ", modelled" if self.case.wan else ""
        header = ["Contender", "Into", "Runs", "Wall s", "CPU s", "Peak MiB", "Calls"]
        rows = table([*header, "Emulator CPU s", "Ratio"], map(self._row, self.outcomes))
        return f"{self.case.name}: {self.case.rows:,} rows{modelled}{floor}\n\n{rows}"

    def _row(self, outcome: Outcome) -> list[str]:
        median = outcome.median
        rival = self.rival(outcome) if outcome.contender.ours else None
        return [
            outcome.contender.label,
            outcome.contender.into,
            str(outcome.runs),
            f"{median.seconds:.{3 if median.seconds > 0.1 else 4}f}",
            f"{median.cpu_seconds:.2f}",
            f"{median.peak_mib:.0f}",
            f"{median.calls:.0f}",
            f"{median.emulator_cpu_seconds:.2f}",
            f"{rival.median.seconds / median.seconds:.2f}x" if rival else "",
        ]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    padded = (map(str.ljust, row, widths) for row in cells)
    return "".join(f"| {' | '.join(row)} |\n" for row in padded)
