"""Time and memory of very long sequences and very large models."""

from collections.abc import Iterable, Sequence

from peers import peers

from .markdown import figure, print_table
from .measure import OPERATIONS, REPEATS, WORK, Bench, build, note

# A posterior table is as large as states times steps whatever the method.
BOUNDED = ("score", "viterbi", "em")


def report(
    bench: Bench, problem: object, lengths: Iterable[int], operations: Sequence[str], repeats: int
) -> None:
    """Each operation has a process of its own, with the ordinary heap, so that the peak is its alone."""
    program = build("bench", "bench_scale")
    lines = []
    for operation in peers.select(list(operations), bench.only):
        for steps in lengths:
            note(f"measuring {operation} on {steps:,} steps")
            selected = f"--benchmark_filter=/{operation}/"
            records = bench.run(program, problem, steps, selected, repeats=repeats, like_peers=False)
            ns_per_step = min(record["ns_per_step"] for record in records)
            megabytes = max(record["extra_bytes"] for record in records) / 1e6
            lines.append(
                [
                    operation,
                    f"{steps:,}",
                    figure(ns_per_step * steps / 1e6),
                    figure(ns_per_step),
                    f"{megabytes:.1f}",
                ]
            )
    print_table(["operation", "steps", "ms", "ns/step", "MB beyond input and output"], lines)


def repeated_dna8(bench: Bench, lengths: Iterable[int], repeats: int) -> None:
    bench.make(peers.read_table(peers.KIT / "workloads.toml", ["dna8"]))
    report(bench, WORK / "dna8", lengths, BOUNDED, repeats)


def memory(bench: Bench) -> None:
    """peak extra memory on 250 million one-byte symbols with 8 states"""
    repeated_dna8(bench, [250_000_000], repeats=1)


def length(bench: Bench) -> None:
    """time against length, from 100,000 to 100 million steps with 8 states"""
    repeated_dna8(bench, [10**power for power in range(5, 9)], REPEATS)


def sparse(bench: Bench) -> None:
    """time and memory of 100,000 states with 5 successors each"""
    report(bench, "sparse", [1000], OPERATIONS, repeats=1)
