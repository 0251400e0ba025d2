"""Each call beside the plain one that it builds on."""

from .markdown import figure, print_table
from .measure import Bench, build


def print_rows(bench: Bench, target: str) -> None:
    """A line per call and a column per group: nanoseconds a step, and the ratio to its yardstick."""
    filters = [f"--benchmark_filter={'|'.join(bench.only)}"] if bench.only else []
    times: dict[tuple[str, str], float] = {}
    beside: dict[str, str] = {}
    for record in bench.run(build("bench", target), *filters, repeats=1):
        group, call = record["name"].split("/")[:2]
        times[group, call] = record["ns_per_step"]
        beside[call] = record.get("label", "")

    def cell(group: str, call: str) -> str:
        if (group, call) not in times:
            return ""
        yardstick = times.get((group, beside[call]))
        ratio = f" ({figure(times[group, call] / yardstick)}x)" if yardstick else ""
        return figure(times[group, call]) + ratio

    groups = list(dict.fromkeys(group for group, _ in times))
    lines = [[call, plain, *(cell(group, call) for group in groups)] for call, plain in beside.items()]
    table = [["call", "beside", *groups], *lines]
    if not any(beside.values()):
        table = [[line[0], *line[2:]] for line in table]
    print_table(table[0], table[1:])


def calls(bench: Bench) -> None:
    """the calls on whole sequences, short and long, in both scalar types and both storage orders"""
    print_rows(bench, "bench_calls")


def inference(bench: Bench) -> None:
    """streaming, richer decoding and changing transitions, beside the calls that they build on"""
    print_rows(bench, "bench_inference")


def analysis(bench: Bench) -> None:
    """forecasts, residuals, gradients and standard errors, beside the calls that they build on"""
    print_rows(bench, "bench_analysis")
