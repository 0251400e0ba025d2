"""Training on two processes against one."""

import subprocess

from .markdown import figure, print_table
from .measure import REPEATS, ROOT, Bench, build


def iterations(ranks: int) -> list[list[float]]:
    """The quickest run of each shape, as bench/mpi.cpp prints it."""
    command = [str(ROOT / "tests" / "mpi" / "launch"), str(ranks), str(build("bench", "bench_mpi"))]
    runs = [subprocess.check_output(command, text=True).splitlines() for _ in range(REPEATS)]
    return [
        min([float(word) for word in line.split()] for line in lines) for lines in zip(*runs, strict=True)
    ]


def two_ranks(_: Bench) -> None:
    """Baum-Welch on 2 MPI ranks against 1, and the bytes of an iteration (needs Open MPI)"""
    lines = []
    for one, two in zip(iterations(1), iterations(2), strict=True):
        counts = [f"{count:,.0f}" for count in (*two[:3], *two[4:])]
        lines.append([*counts, figure(1000 * one[3]), figure(1000 * two[3]), f"{figure(one[3] / two[3])}x"])
    sizes = ["States", "Columns", "Steps", "Bytes sent", "Bytes received"]
    print_table([*sizes, "ms on 1 rank", "ms on 2", "Speed-up"], lines)
