"""Make HMM benchmark workloads and time other libraries on them. See README.md."""

import argparse
import bisect
import json
import math
import os
import shlex
import subprocess
import sys
import tomllib
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

KIT = Path(__file__).resolve().parent
DRIVERS = KIT / "drivers"
PEERS = ("textbook", "ghmm", "mlpack", "hmmlearn")
# hmmlearn held to its log-space implementation: slow, but right where scaling underflows.
REFERENCE = "hmmlearn-log"

# One thread, and a heap that keeps freed memory: a peer that allocates on every call does not
# pay for fresh pages on every repeat.
DRIVER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**34),
}

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Rng = np.random.Generator


@dataclass(frozen=True)
class Shape:
    """One entry of the workload table; workloads.toml describes the fields."""

    emission: Literal["discrete", "diagonal", "full"]
    size: int
    states: int
    sequences: int
    length: int | list[int]
    band: int | None = None
    stay: float = 0.9
    blocks: int = 1
    period: int = 1
    separation: float = 0
    outliers: float = 0
    denormal: float = 0


def decay(probabilities: Floats, share: float, rng: Rng) -> Floats:
    """Make that share of the entries denormal, but never the two largest of a row."""
    if not share:
        return probabilities
    small = probabilities < np.sort(probabilities)[:, -2:-1]
    chosen = small & (probabilities > 0) & (rng.random(small.shape) < share)
    decayed = np.where(chosen, 0, probabilities)
    decayed /= decayed.sum(axis=1, keepdims=True)
    return np.where(chosen, 10 ** rng.uniform(-320, -309, small.shape), decayed)


def random_chain(shape: Shape, rng: Rng) -> tuple[Floats, Floats]:
    """Return the initial distribution and the transition matrix."""
    n = shape.states
    jump = np.arange(n) - np.arange(n)[:, None]
    allowed = jump != 0 if shape.band is None else (jump > 0) & (jump <= shape.band)
    allowed &= (jump % shape.blocks == 0) & ((jump - 1) % shape.period == 0)
    transition = np.eye(n)
    for state in np.flatnonzero(allowed.any(axis=1)):
        leave = (1 - shape.stay) * rng.uniform(0.8, 1.2) if shape.period == 1 else 1
        transition[state, state] = 1 - leave
        transition[state, allowed[state]] = leave * rng.dirichlet([2.0] * allowed[state].sum())
    initial = rng.dirichlet([2.0] * n) if shape.band is None else np.eye(n)[0]
    return initial, decay(transition, shape.denormal, rng)


def sample_states(initial: Floats, transition: Floats, lengths: Integers, rng: Rng) -> Integers:
    cumulative = np.vstack([transition, initial]).cumsum(axis=1)
    rows = (cumulative / cumulative[:, -1:]).tolist()
    states = []
    for length in lengths:
        state = -1  # The last row is the initial distribution.
        for draw in rng.random(length).tolist():
            state = bisect.bisect(rows[state], draw)
            states.append(state)
    return np.array(states)


def sample_discrete(shape: Shape, states: Integers, rng: Rng) -> tuple[dict[str, Any], Any]:
    """Every state emits its own perturbation of one shared Zipf distribution."""
    zipf = 1 / (1 + rng.permutation(shape.size))
    probabilities = zipf * rng.lognormal(size=(shape.states, shape.size))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    probabilities = decay(probabilities, shape.denormal, rng)
    symbols = np.empty(len(states), dtype="<i4")
    for state, row in enumerate(probabilities):
        here = states == state
        symbols[here] = rng.choice(shape.size, size=here.sum(), p=row)
    return {"type": "discrete", "probabilities": probabilities.tolist()}, symbols


def sample_gaussian(shape: Shape, states: Integers, rng: Rng) -> tuple[dict[str, Any], Any]:
    """Two states' means lie about three standard deviations apart in any dimension."""
    n, d = shape.states, shape.size
    means = rng.normal(scale=2 / math.sqrt(d), size=(n, d))
    means += np.arange(n)[:, None] * shape.separation / math.sqrt(d)
    emission = {"type": "gaussian", "means": means.tolist()}
    if shape.emission == "diagonal":
        variances = rng.uniform(0.7, 1.3, size=(n, d))
        covariances = variances[:, :, None] * np.eye(d)
        emission |= {"covariance_type": "diagonal", "variances": variances.tolist()}
    else:
        factors = rng.normal(scale=math.sqrt(0.5 / d), size=(n, d, d))
        covariances = np.einsum("nik,njk->nij", factors, factors) + 0.5 * np.eye(d)
        emission |= {"covariance_type": "full", "covariances": covariances.tolist()}
    values = rng.normal(size=(len(states), d)).astype("<f8")
    for state, root in enumerate(np.linalg.cholesky(covariances)):
        here = states == state
        values[here] = means[state] + values[here] @ root.T
    far = np.flatnonzero(rng.random(len(states)) < shape.outliers)
    values[far, 0] += rng.choice([-1, 1], len(far)) * rng.uniform(50, 500, len(far))
    return emission, values


def write_workload(shape: Shape, rng: Rng, directory: Path) -> None:
    shortest, longest = np.broadcast_to(shape.length, 2)
    lengths = rng.integers(shortest, longest, size=shape.sequences, endpoint=True)
    initial, transition = random_chain(shape, rng)
    states = sample_states(initial, transition, lengths, rng)
    if shape.emission == "discrete":
        suffix, (emission, observations) = "i32", sample_discrete(shape, states, rng)
    elif shape.emission in ("diagonal", "full"):
        suffix, (emission, observations) = "f64", sample_gaussian(shape, states, rng)
    else:
        sys.exit(f"{directory.name}: unknown emission {shape.emission!r}")
    model = {"initial": initial.tolist(), "transition": transition.tolist(), "emission": emission}
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "model.json").write_text(json.dumps(model))
    lengths.astype("<i8").tofile(directory / "lengths.i64")
    observations.tofile(directory / f"observations.{suffix}")


def select(available: list[str], only: list[str] | None) -> list[str]:
    if unknown := set(only or ()) - set(available):
        sys.exit(f"no such workload: {', '.join(sorted(unknown))}")
    if not available:
        sys.exit("no workloads found")
    return only or available


def read_table(table: Path, only: list[str] | None) -> dict[str, Shape]:
    entries = tomllib.loads(table.read_text())
    return {name: Shape(**entries[name]) for name in select(list(entries), only)}


def make(shapes: dict[str, Shape], seed: int, out: Path) -> None:
    for name, shape in shapes.items():
        # Seeded by name, so that a workload does not depend on which others are made.
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        write_workload(shape, rng, out / name)


def build(peer: str, directory: Path) -> list[str]:
    """Compile the peer's driver if it is out of date; return the command that runs it."""
    if peer in ("hmmlearn", REFERENCE):
        options = ["--log"] if peer == REFERENCE else []
        return [sys.executable, str(DRIVERS / "hmmlearn_driver.py"), *options]
    source, program = DRIVERS / f"{peer}.cpp", directory / ".build" / peer
    edited = max(path.stat().st_mtime for path in (source, DRIVERS / "harness.hpp"))
    if not program.exists() or program.stat().st_mtime < edited:
        include, lib = f"{sys.prefix}/include", f"{sys.prefix}/lib"
        flags = {
            "textbook": [],
            # Debian's GHMM calls ATLAS without being linked to it.
            "ghmm": ["-lghmm", "-Wl,--no-as-needed", "-l:liblapack_atlas.so.3"],
            "mlpack": ["-isystem", include, f"-L{lib}", f"-Wl,-rpath,{lib}", "-lopenblas"],
        }[peer]
        compiler = [os.environ.get("CXX", "g++"), "-std=c++20", "-O3", "-march=native", "-DNDEBUG"]
        compiler += shlex.split(os.environ.get("CXXFLAGS", ""))
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*compiler, str(source), "-o", str(program), *flags], check=True)
    return [str(program)]


def agree(operation: str, answer: float, expected: float, tolerance: float = 1e-9) -> bool:
    # M-steps differ a little (variance floors, Bessel's correction).
    return math.isclose(answer, expected, rel_tol=1e-3 if operation == "em" else tolerance)


def time_peers(directory: Path, only: list[str] | None, peers: list[str], limit: float) -> bool:
    """Print the CSV. Return whether every driver ran and the log-likelihoods agreed."""
    names = select(sorted(path.parent.name for path in directory.glob("*/model.json")), only)
    commands = {peer: build(peer, directory) for peer in peers}
    first_answer: dict[tuple[str, str], float] = {}
    problems = []
    deadline = ["timeout", "--foreground", "--verbose", str(120 + 40 * limit)]  # Far beyond a sound run.
    print("workload,operation,peer,ns_per_step,log_likelihood", flush=True)
    for name in names:
        for peer, command in commands.items():
            driver = subprocess.run(
                [*deadline, *command, str(directory / name), str(limit)],
                env=os.environ | DRIVER_ENVIRONMENT,
                stdout=subprocess.PIPE,
                text=True,
                check=False,
            )
            if driver.returncode != 0:
                problems.append(f"{name}: {peer} ended with status {driver.returncode}")
            for line in driver.stdout.splitlines():
                if not line.startswith("result,"):
                    continue  # The library's own chatter.
                _, operation, ns_per_step, answer = line.split(",")
                print(name, operation, peer, ns_per_step, answer, sep=",", flush=True)
                if answer:
                    expected = first_answer.setdefault((name, operation), float(answer))
                    if not agree(operation, float(answer), expected):
                        problems.append(f"{name}: {peer} {operation} gave {answer}, not {expected}")
    for problem in problems:
        print(problem, file=sys.stderr)
    return not problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    maker = commands.add_parser("make", help="write the workloads")
    maker.add_argument("--seed", type=int, required=True)
    maker.add_argument("--out", type=Path, required=True, metavar="DIR")
    maker.add_argument("--table", type=Path, default=KIT / "workloads.toml")
    builder = commands.add_parser("build", help="only compile the drivers, into DIR/.build")
    timer = commands.add_parser("time", help="time the peers and print CSV")
    timer.add_argument(
        "--limit",
        type=float,
        default=5.0,
        metavar="SECONDS",
        help="time a prefix of the data if one repeat would take longer (default: %(default)s)",
    )
    for command in (maker, timer):
        command.add_argument("--only", nargs="+", metavar="NAME")
    for command in (builder, timer):
        command.add_argument("directory", type=Path, metavar="DIR")
        command.add_argument("--peer", nargs="+", choices=(*PEERS, REFERENCE), default=list(PEERS))
    args = parser.parse_args()

    if args.command == "make":
        make(read_table(args.table, args.only), args.seed, args.out)
    elif args.command == "build":
        for peer in args.peer:
            build(peer, args.directory)
    elif not time_peers(args.directory, args.only, args.peer, args.limit):
        sys.exit(1)


if __name__ == "__main__":
    main()
