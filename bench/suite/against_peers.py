"""hmmkit against the fastest peer of each row."""

import math
import random
from pathlib import Path
from typing import Literal

from peers import peers

from . import chart
from .markdown import figure, print_summary, print_table
from .measure import WORK, Bench, PeerTimings, Row, Shapes, Timing, Variant, read_peers

# The latency of one short call, which says nothing of throughput.
LATENCY_WORKLOAD = "tiny3"
# What random shapes are drawn from: an emission, and the range of its symbols or dimensions.
EMISSIONS: tuple[tuple[Literal["discrete", "diagonal", "full"], int, int], ...] = (
    ("discrete", 2, 100),
    ("discrete", 100, 10_000),
    ("diagonal", 1, 40),
    ("full", 2, 12),
)


def right_peers(row: Row, timings: dict[str, Timing]) -> dict[str, Timing]:
    """The peers that agree with the log-space reference."""
    expected = timings[peers.REFERENCE].answer if peers.REFERENCE in timings else None
    return {
        name: timing
        for name, timing in timings.items()
        if expected is not None
        and timing.answer is not None
        and peers.agree(row.operation, timing.answer, expected)
    }


def contenders(timings: PeerTimings, workload: str) -> list[str]:
    """The peers that a quieter moment could make the fastest on some row."""
    rows = [rivals for row, rivals in timings.items() if row.workload == workload]
    return sorted(
        {
            name
            for rivals in rows
            for name, timing in rivals.items()
            if timing.ns_per_step <= 2 * min(rival.ns_per_step for rival in rivals.values())
        }
    )


def compare(
    bench: Bench,
    shapes: Shapes,
    variant: Variant,
    peers_csv: Path | None,
    svg: Path | None,
    *,
    hard: bool = False,
) -> None:
    bench.make(shapes)
    saved = peers_csv or WORK / "peers.csv"
    reused = peers_csv is not None and peers_csv.exists()
    if not reused:
        saved.unlink(missing_ok=True)
    ours: dict[Row, Timing] = {}
    names: list[str] = [*peers.PEERS, peers.REFERENCE] if hard else list(peers.PEERS)
    for turn in range(bench.rounds):
        for workload in shapes:
            for row, timing in bench.time_hmmkit([workload], variant).items():
                ours[row] = min(ours.get(row, timing), timing)
            if not reused:
                bench.time_peers(
                    [workload], contenders(read_peers(saved), workload) if turn else names, saved
                )
    theirs = read_peers(saved)

    ratios, lines = {}, []
    absent: dict[str, list[str]] = {}
    for row, timing in ours.items():
        rivals = right_peers(row, theirs.get(row, {})) if hard else theirs.get(row, {})
        answers = {name: rival.answer for name, rival in rivals.items() if rival.answer is not None}
        if not answers:
            bench.problems.append(f"{' '.join(row)}: no peer's answer to check against (see --limit)")
            continue
        for name, answer in answers.items():
            bench.check(row, timing.answer, name, answer, variant.tolerance)
        for name in sorted(set(peers.PEERS) - set(rivals)):
            absent.setdefault(name, []).append(" ".join(row))
        best, fastest = min((rival.ns_per_step, name) for name, rival in rivals.items())
        ratios[row] = best / timing.ns_per_step
        lines.append([*row, figure(timing.ns_per_step), fastest, figure(best), f"{figure(ratios[row])}x"])

    print_table(["workload", "operation", "hmmkit, ns/step", "fastest peer", "its ns/step", "ratio"], lines)
    throughput = {row: ratio for row, ratio in ratios.items() if row.workload != LATENCY_WORKLOAD}
    print_summary(f"All but {LATENCY_WORKLOAD}" if LATENCY_WORKLOAD in shapes else "All rows", throughput)
    for name, rows in absent.items():
        print(f"No right answer from {name}, so it is left out of: {', '.join(rows)}.\n")
    if svg and ratios:
        svg.write_text(chart.draw(ratios))


def random_shapes(seed: int, count: int = 12) -> Shapes:
    """Shapes of about equal cost, each named by its emission, size, states, sequences, length and stay."""
    rng = random.Random(seed)

    def log_uniform(low: float, high: float) -> int:
        return round(math.exp(rng.uniform(math.log(low), math.log(high))))

    shapes = {}
    for _ in range(count):
        emission, smallest, largest = rng.choice(EMISSIONS)
        size = log_uniform(smallest, largest)
        states = log_uniform(2, 128)
        steps = min(500_000, 10_000_000 // (states * (states + (0 if emission == "discrete" else size))))
        steps = max(steps, 20_000)
        longest = steps if rng.random() < 1 / 3 else log_uniform(10, steps / 4)
        sequences = steps // longest
        stay = round(1 - 1 / log_uniform(2, min(1000, steps / states / 20)), 3)
        length: int | list[int] = longest if sequences == 1 else [longest // rng.choice((1, 2, 10)), longest]
        name = f"{emission}{size}-n{states}-{sequences}x{longest}-stay{stay}"
        shapes[name] = peers.Shape(emission, size, states, sequences, length, stay=stay)
    return shapes
