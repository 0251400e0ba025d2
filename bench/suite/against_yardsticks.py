"""hmmkit against what the processor and the compiler do at best."""

import os
import subprocess
import tempfile
import time

from peers import peers

from .markdown import figure, print_table
from .measure import REPEATS, ROOT, Bench, Row, Variant, build


def peak(bench: Bench) -> None:
    """the measured FMA peak, and the share of it that the likelihood of cat512 reaches"""
    shapes = peers.read_table(peers.KIT / "workloads.toml", bench.only or ["cat512"])
    bench.make(shapes)
    timings = bench.time_hmmkit(list(shapes) * bench.rounds, Variant())
    limit = max(record["flops"] for record in bench.run(build("bench", "bench_peak"), repeats=20)) / 1e9
    lines = [["independent multiply-adds", figure(limit), "100%"]]
    for name, shape in shapes.items():
        # The first step of a sequence has no product with the transition matrix.
        assert isinstance(shape.length, int), f"{name} must have sequences of one length"
        flops_per_step = 2 * shape.states**2 * (shape.length - 1) / shape.length
        rate = flops_per_step / timings[Row(name, "score")].ns_per_step
        lines.append([f"{name} score", figure(rate), f"{rate / limit:.0%}"])
    print_table(["work", "GFLOP/s", "share of the peak"], lines)


def compile_source(source: str, optimization: str, *options: str) -> None:
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    compiler = os.environ.get("CXX", "g++")
    command = [compiler, "-std=c++20", optimization, "-Iinclude", *eigen, source, *options]
    subprocess.run(command, cwd=ROOT, check=True)


def compare_unoptimized(_: Bench) -> None:
    """the time of the README's fit built with -O0, over that with -O2"""

    def time_fits(optimization: str) -> list[float]:
        with tempfile.TemporaryDirectory() as directory:
            program = f"{directory}/first_fit"
            compile_source("bench/first_fit.cpp", optimization, "-o", program)
            runs = [subprocess.check_output([program]).split() for _ in range(REPEATS)]
        return [1e3 * min(map(float, seconds)) for seconds in zip(*runs, strict=True)]

    rows = zip(("10", "2,000"), time_fits("-O0"), time_fits("-O2"), strict=True)
    lines = [[steps, figure(slow), figure(fast), f"{figure(slow / fast)}x"] for steps, slow, fast in rows]
    print_table(["steps", "ms with -O0", "ms with -O2", "ratio"], lines)


def compile_time(_: Bench) -> None:
    """the time to compile tests/usage.cpp at -O2, over that of a file that uses Eigen's LLT"""

    def seconds(source: str) -> float:
        start = time.perf_counter()
        compile_source(source, "-O2", "-c", "-o", os.devnull)
        return time.perf_counter() - start

    sources = ("bench/eigen_llt.cpp", "tests/usage.cpp")
    best = {source: min(seconds(source) for _ in range(REPEATS)) for source in sources}
    lines = [
        [source, figure(spent), f"{figure(spent / best[sources[0]])}x"] for source, spent in best.items()
    ]
    print_table(["file", "seconds", "ratio"], lines)
