"""Time hmmkit and print Markdown tables. With no measurement named, `peers` runs."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from peers import peers

from . import against_itself, against_peers, against_yardsticks, families, features, fitting, mpi, scale
from .measure import Bench, Variant

AGAINST_PEERS = {
    "peers": "against the fastest peer on the standard workloads, or on those of --table",
    "plain": "the same, with hmmkit built with plain -O2",
    "hard": "separated states, outliers and denormals, against the peers that get them right",
    "random": "a dozen shapes drawn from --seed, against the fastest peer",
}
OTHERS: dict[str, Callable[[Bench], None]] = {
    "peak": against_yardsticks.peak,
    "float": against_itself.float_over_double,
    "threads": against_itself.two_threads,
    "states": against_itself.state_counts,
    "unforgetting": against_itself.unforgetting,
    "compile": against_yardsticks.compile_time,
    "unoptimized": against_yardsticks.compare_unoptimized,
    "mpi": mpi.two_ranks,
    "memory": scale.memory,
    "length": scale.length,
    "sparse": scale.sparse,
    "families": families.every_family,
    "chromatin": families.chromatin,
    "fit": fitting.against_hmmlearn,
    "learning": fitting.ways_to_learn,
    "calls": features.calls,
    "inference": features.inference,
    "analysis": features.analysis,
}


def parse_arguments() -> argparse.Namespace:
    summaries = AGAINST_PEERS | {name: str(function.__doc__) for name, function in OTHERS.items()}
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog="measurements:\n" + "\n".join(f"  {name:14}{summary}" for name, summary in summaries.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("measurement", nargs="?", default="peers", choices=summaries, metavar="MEASUREMENT")
    add("--seed", type=int, default=1, help="of the workloads (default: %(default)s)")
    add(
        "--only", nargs="+", metavar="NAME", help="these workloads; for memory, length and sparse, operations"
    )
    add(
        "--seconds",
        type=float,
        default=0.3,
        help="least time spent on a row of hmmkit (default: %(default)s)",
    )
    add(
        "--rounds",
        type=int,
        default=3,
        help="times through all workloads, for the best of each row (default: %(default)s)",
    )
    add("--data", type=Path, metavar="DIRECTORY", help="for fit: the real data sets")
    add = parser.add_argument_group(f"for {', '.join(AGAINST_PEERS)}").add_argument
    add("--table", type=Path, metavar="FILE", help="workloads, in the form of bench/peers/workloads.toml")
    add("--scalar", choices=("double", "float"), default="double", help="hmmkit's (default: %(default)s)")
    add("--threads", type=int, default=1, metavar="N", help="hmmkit's (default: %(default)s)")
    add("--limit", type=float, default=5, metavar="SECONDS", help="a slower peer gets a prefix of the data")
    add(
        "--peers-csv",
        type=Path,
        metavar="FILE",
        help="reuse the peers' times in FILE, or save them if it is new",
    )
    add("--svg", type=Path, metavar="FILE", help="write a chart of the ratios")
    return parser.parse_args()


def compare_with_peers(bench: Bench, args: argparse.Namespace) -> None:
    hard = args.measurement == "hard"
    if args.measurement == "random":
        drawn = against_peers.random_shapes(args.seed)
        shapes = {name: drawn[name] for name in peers.select(list(drawn), args.only)}
    else:
        shapes = bench.table(args.table or peers.KIT / ("hard.toml" if hard else "workloads.toml"))
    variant = Variant("bench-plain" if args.measurement == "plain" else "bench", args.scalar, args.threads)
    against_peers.compare(bench, shapes, variant, args.peers_csv, args.svg, hard=hard)


def main() -> None:
    args = parse_arguments()
    bench = Bench(args.seed, args.only, args.seconds, args.limit, args.rounds, args.data)
    if args.measurement in AGAINST_PEERS:
        compare_with_peers(bench, args)
    else:
        OTHERS[args.measurement](bench)
    for context in sorted(bench.contexts):
        print(f"hmmkit: {context}.")
    if bench.problems:
        sys.exit("\n".join(["These figures do not count:", *bench.problems]))


if __name__ == "__main__":
    main()
