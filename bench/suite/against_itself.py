"""hmmkit against itself: other scalars, threads, state counts and ways to cut a sequence."""

from math import inf

from peers import peers

from .against_peers import LATENCY_WORKLOAD
from .markdown import figure, print_grid, print_summary
from .measure import Bench, Row, Shapes, Variant


def print_ratios(what: str, quotients: dict[Row, tuple[float, float]]) -> None:
    print(f"{what}, with both times in ns/step:\n")
    cells = {row: f"{figure(a / b)}x ({figure(a)} / {figure(b)})" for row, (a, b) in quotients.items()}
    print_grid("workload", cells)
    print_summary(what, {row: a / b for row, (a, b) in quotients.items()})


def compare(bench: Bench, what: str, shapes: Shapes, above: Variant, below: Variant) -> None:
    """Print the time of `above` over that of `below`."""
    bench.make(shapes)
    quotients: dict[Row, tuple[float, float]] = {}
    for workload in list(shapes) * bench.rounds:
        first, second = (bench.time_hmmkit([workload], variant) for variant in (above, below))
        for row, timing in first.items():
            assert timing.answer is not None
            bench.check(row, second[row].answer, str(above), timing.answer, below.tolerance)
            top, bottom = quotients.get(row, (inf, inf))
            quotients[row] = min(top, timing.ns_per_step), min(bottom, second[row].ns_per_step)
    print_ratios(what, quotients)


def float_over_double(bench: Bench) -> None:
    """the speed of float over double, from 16 states up"""
    shapes = {name: shape for name, shape in bench.table().items() if bench.only or shape.states >= 16}
    compare(bench, "Speed of float over double", shapes, Variant(), Variant(scalar="float"))


def two_threads(bench: Bench) -> None:
    """the speed of two threads over one, on batches and on long sequences"""
    shapes = {name: shape for name, shape in bench.table().items() if name != LATENCY_WORKLOAD}
    compare(bench, "Speed of two threads over one", shapes, Variant(), Variant(threads=2))


def unforgetting(bench: Bench) -> None:
    """the time of chains that never forget their start, over that of never splitting them"""
    shapes = bench.table(peers.KIT / "unforgetting.toml")
    compare(bench, "Time over unsplit", shapes, Variant(chunk_length=0), Variant(chunk_length=2**40))


def state_counts(bench: Bench) -> None:
    """the time of 2 to 70 states over that of the next multiple of 8 (named long2, batch2 and so on)"""
    layouts = {"long": (1, 100_000), "batch": (200, 200)}
    cases = {
        f"{layout}{states}": (layout, states) for layout in layouts for states in range(2, 71) if states % 8
    }
    shapes, multiple_of = {}, {}
    for name in peers.select(list(cases), bench.only):
        layout, states = cases[name]
        multiple = states + -states % 8
        multiple_of[name] = f"{layout}{multiple}"
        for count in (states, multiple):
            shapes[f"{layout}{count}"] = peers.Shape("discrete", 16, count, *layouts[layout])
    bench.make(shapes)
    times = {
        row: timing.ns_per_step
        for row, timing in bench.time_hmmkit(list(shapes) * bench.rounds, Variant()).items()
    }
    print_ratios(
        "Time over the next multiple of 8",
        {
            row: (time, times[Row(multiple_of[row.workload], row.operation)])
            for row, time in times.items()
            if row.workload in multiple_of
        },
    )
