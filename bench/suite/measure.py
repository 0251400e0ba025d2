"""Make workloads, and run hmmkit's benchmark programs and the peers on them."""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from peers import peers

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "workloads"
OPERATIONS = ("score", "viterbi", "posterior", "em")
REPEATS = 3

Shapes = dict[str, peers.Shape]


class Row(NamedTuple):
    workload: str
    operation: str


class Timing(NamedTuple):
    ns_per_step: float
    answer: float | None  # None if a peer was too slow to run on all of the data


PeerTimings = dict[Row, dict[str, Timing]]


@dataclass(frozen=True)
class Variant:
    """One way to build and call hmmkit."""

    preset: str = "bench"
    scalar: str = "double"
    threads: int = 1
    chunk_length: int | None = None

    @property
    def tolerance(self) -> float:
        return 2e-4 if self.scalar == "float" else 1e-9


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@cache
def build(preset: str, target: str) -> Path:
    script = 'source "$0" && build "$@"'
    subprocess.run(["bash", "-ec", script, ROOT / ".ci" / "common.sh", preset, target], check=True)
    return ROOT / "build" / preset / "bench" / target


@dataclass
class Bench:
    """The options of a run, and what it has found wrong."""

    seed: int
    only: list[str] | None
    seconds: float
    limit: float
    rounds: int
    data: Path | None
    problems: list[str] = field(default_factory=list)
    contexts: set[str] = field(default_factory=set)

    def table(self, path: Path = peers.KIT / "workloads.toml") -> Shapes:
        return peers.read_table(path, self.only)

    def make(self, shapes: Shapes) -> None:
        peers.make(shapes, self.seed, WORK)

    def run(
        self, program: Path, *arguments: object, repeats: int = REPEATS, like_peers: bool = True
    ) -> list[dict[str, Any]]:
        """Return Google Benchmark's record of each repetition."""
        flags = {"format": "json", "repetitions": repeats, "min_time": self.seconds / repeats}
        command = [str(program), *map(str, arguments)]
        command += [f"--benchmark_{flag}={value}" for flag, value in flags.items()]
        # hmmkit's threads are limited call by call.
        heap = {name: value for name, value in peers.DRIVER_ENVIRONMENT.items() if name.startswith("MALLOC")}
        output = subprocess.check_output(command, env=os.environ | (heap if like_peers else {}))
        report = json.loads(output)
        if "instruction_set" in report["context"]:
            self.contexts.add("{instruction_set}, compiler {compiler}".format_map(report["context"]))
        return [record for record in report["benchmarks"] if record["run_type"] == "iteration"]

    def time_hmmkit(self, workloads: Iterable[str], variant: Variant) -> dict[Row, Timing]:
        program = build(variant.preset, f"bench_{variant.scalar}")
        options = [f"--threads={variant.threads}"]
        if variant.chunk_length is not None:
            options.append(f"--chunk-length={variant.chunk_length}")
        best: dict[Row, Timing] = {}
        for workload in workloads:
            note(f"timing hmmkit on {workload}")
            for record in self.run(program, *options, WORK / workload):
                row = Row(workload, record["name"].split("/")[1])
                timing = Timing(record["ns_per_step"], record["log_likelihood"])
                best[row] = min(best.get(row, timing), timing)
        return best

    def time_peers(self, workloads: Iterable[str], names: Sequence[str], saved: Path) -> None:
        """Add to the kit's CSV. A peer that fails says so, and leaves its rows out."""
        note(f"timing {', '.join(names)} into {saved}")
        command = [sys.executable, peers.__file__, "time", str(WORK), f"--limit={self.limit}"]
        command += ["--only", *workloads, "--peer", *names]
        with saved.open("a") as output:
            subprocess.run(command, stdout=output, check=False)

    def check(self, row: Row, answer: float | None, source: str, other: float, tolerance: float) -> None:
        if answer is None or not peers.agree(row.operation, answer, other, tolerance):
            self.problems.append(f"{row.workload} {row.operation}: hmmkit gave {answer}, {source} {other}")


def read_peers(saved: Path) -> PeerTimings:
    timings: PeerTimings = {}
    for line in csv.DictReader(saved.read_text().splitlines()):
        if line["workload"] == "workload":  # each addition has its heading
            continue
        answer = float(line["log_likelihood"]) if line["log_likelihood"] else None
        rivals = timings.setdefault(Row(line["workload"], line["operation"]), {})
        timing = Timing(float(line["ns_per_step"]), answer)
        earlier = rivals.get(line["peer"], timing)
        rivals[line["peer"]] = Timing(min(timing.ns_per_step, earlier.ns_per_step), answer or earlier.answer)
    return timings
