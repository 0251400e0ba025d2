"""Print results as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from .measure import OPERATIONS, Row


def figure(value: float) -> str:
    """At least three significant digits, and no exponent."""
    decimals = 0 if value >= 100 else 1 if value >= 10 else 2
    return f"{value:,.{decimals}f}"


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(cells), "|")
    print()


def print_grid(heading: str, cells: dict[Row, str]) -> None:
    """A line for each workload, and a column for each operation."""
    workloads = dict.fromkeys(row.workload for row in cells)
    print_table(
        [heading, *OPERATIONS],
        ([name, *(cells.get(Row(name, operation), "") for operation in OPERATIONS)] for name in workloads),
    )


def print_summary(what: str, ratios: dict[Row, float]) -> None:
    if not ratios:
        return
    lowest, highest = (pick(ratios, key=lambda row: ratios[row]) for pick in (min, max))
    print(
        f"{what}: geometric mean {figure(geometric_mean(ratios.values()))}x,",
        f"minimum {figure(ratios[lowest])}x ({' '.join(lowest)}),",
        f"maximum {figure(ratios[highest])}x ({' '.join(highest)}).\n",
    )
