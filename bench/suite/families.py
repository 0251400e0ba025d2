"""The emission families against a Gaussian of the same size, hmmlearn and ChromHMM."""

import gzip
import json
import logging
import re
import subprocess
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from hmmlearn import hmm
from threadpoolctl import threadpool_limits

from .markdown import figure, print_table
from .measure import OPERATIONS, ROOT, WORK, Bench, Row, Timing, build, note

STATES = 4
PREFIX = 20_000  # hmmlearn is timed on this many steps
CHROMATIN = Path("/usr/share/doc/chromhmm/examples/SAMPLEDATA_HG18")
CHROMHMM_REACHES = -751690.03  # the exact log-likelihood of the model that it saves after ten iterations


def time_hmmkit(bench: Bench, *arguments: object) -> dict[Row, Timing]:
    best: dict[Row, Timing] = {}
    for record in bench.run(build("bench", "bench_families"), *arguments):
        row = Row(*record["name"].split("/")[:2])
        timing = Timing(record["ns_per_step"], record["log_likelihood"])
        best[row] = min(best.get(row, timing), timing)
    return best


def hmmlearn_model(name: str, saved: dict[str, Any], implementation: str) -> Any:
    """Set to run one iteration from the saved parameters."""
    family, columns = name.split(", ")
    size = int(columns)
    options = {"n_iter": 1, "init_params": "", "implementation": implementation}
    if family == "poisson":
        model = hmm.PoissonHMM(STATES, **options)
        model.lambdas_ = np.reshape(saved["lambdas"], (STATES, size))
    elif family == "multinomial":
        model = hmm.MultinomialHMM(STATES, n_trials=10, **options)
        model.emissionprob_ = np.reshape(saved["emissionprob"], (STATES, size))
    else:
        kind = family.split()[1].removesuffix("onal")
        full = np.reshape(saved["covars"], (STATES, -1, size, size))
        model = hmm.GMMHMM(STATES, full.shape[1], covariance_type=kind, **options)
        model.weights_ = np.reshape(saved["weights"], (STATES, -1))
        model.means_ = np.reshape(saved["means"], (STATES, -1, size))
        model.covars_ = {
            "full": full,
            "diag": full.diagonal(0, 2, 3),
            "spherical": full[..., 0, 0],
            "tied": full[:, 0],
        }[kind]
    model.startprob_ = np.full(STATES, 1 / STATES)
    model.transmat_ = np.reshape(saved["transmat"], (STATES, STATES))
    return model


def seconds(call: Callable[[Any], object], data: object) -> float:
    start = time.perf_counter()
    call(data)
    return time.perf_counter() - start


def time_hmmlearn(bench: Bench, path: Path, ours: dict[Row, Timing]) -> dict[str, float]:
    """Nanoseconds a step, with the faster of its two implementations."""
    note(f"timing hmmlearn on {path.stem}")
    saved = json.loads(path.read_text())
    data = np.reshape(saved["data"], (-1, int(path.stem.split(", ")[1])))
    if "means" not in saved:
        data = data.astype(int)
    best = dict.fromkeys(OPERATIONS, np.inf)
    for implementation in ("log", "scaling"):
        model = hmmlearn_model(path.stem, saved, implementation)
        if implementation == "log":
            row = Row(path.stem, "score")
            bench.check(row, ours[row].answer, "hmmlearn", model.score(data), 1e-9)
        model.score(data[:10])
        model._init = lambda *_: None  # Its mixtures would run k-means, and then ignore the result.
        if "means" in saved:
            model._init_covar_priors()
            model._fix_priors_shape()
        calls = (model.score, model.decode, model.predict_proba, model.fit)
        for operation, call in zip(OPERATIONS, calls, strict=True):
            best[operation] = min(best[operation], *(seconds(call, data[:PREFIX]) for _ in range(2)))
    return {operation: 1e9 * spent / PREFIX for operation, spent in best.items()}


def every_family(bench: Bench) -> None:
    """every emission family, against a Gaussian of the same size and against hmmlearn"""
    folder = WORK / "families"
    folder.mkdir(parents=True, exist_ok=True)
    ours = time_hmmkit(bench, "drawn", folder)
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    with threadpool_limits(1):
        theirs = {path.stem: time_hmmlearn(bench, path, ours) for path in sorted(folder.glob("*.json"))}
    lines = []
    for name in dict.fromkeys(row.workload for row in ours):
        family, columns = name.split(", ")
        gaussian = f"gaussian {'full' if family.endswith(('full', 'tied')) else 'diagonal'}, {columns}"
        spent = {operation: ours[Row(name, operation)].ns_per_step for operation in OPERATIONS}
        slower = max(spent[operation] / ours[Row(gaussian, operation)].ns_per_step for operation in spent)
        faster = (
            f"{figure(min(theirs[name][each] / spent[each] for each in spent))}x" if name in theirs else ""
        )
        lines.append([family, columns, *map(figure, spent.values()), f"{figure(slower)}x", faster])
    print_table(
        [
            "ns a step",
            "columns",
            *OPERATIONS,
            "time over Gaussian's, at most",
            "speed over hmmlearn's, at least",
        ],
        lines,
    )


def chromhmm_iterations(folder: Path) -> list[float]:
    """The seconds of each of ten, by its own clock."""
    command = [
        "ChromHMM",
        "LearnModel",
        "-r",
        "10",
        "-noautoopen",
        "-nobed",
        "-nobrowser",
        "-noenrich",
        "-noimage",
    ]
    output = subprocess.check_output(
        [*command, CHROMATIN, folder, "10", "hg18"], text=True, cwd=CHROMATIN.parent
    )
    clock = [
        float(found) for found in re.findall(r"^\s*\d+\s+-\d\S*\s+\S+\s+(\S+)\s*$", output, re.MULTILINE)
    ]
    return [end - start for start, end in pairwise([0.0, *clock])]


def chromatin(bench: Bench) -> None:
    """ten states of ten chromatin marks, against ChromHMM"""
    script = 'source "$0" && need_packages chromhmm chromhmm-example'
    subprocess.run(["bash", "-ec", script, ROOT / ".ci" / "common.sh"], check=True)
    folder = WORK / "chromatin"
    folder.mkdir(parents=True, exist_ok=True)
    files = []
    for source in sorted(CHROMATIN.glob("*_binary.txt.gz")):
        files.append(folder / source.name.replace(".txt.gz", ".u8"))
        with gzip.open(source) as text:
            np.loadtxt(text, dtype=np.uint8, skiprows=2).tofile(files[-1])
    ours = time_hmmkit(bench, "flags", *files)
    spent = ours[Row("flags", "em")].ns_per_step * sum(file.stat().st_size / 10 for file in files) / 1e9
    reached = ours[Row("flags", "score")].answer
    theirs = chromhmm_iterations(folder)
    times = {
        "hmmkit": spent,
        "ChromHMM, all ten": fmean(theirs),
        "ChromHMM, after the first two": fmean(theirs[2:]),
    }
    print_table(
        ["iterations", "ms each", "time over hmmkit's"],
        ([name, figure(1e3 * each), f"{figure(each / spent)}x"] for name, each in times.items()),
    )
    print(f"Log-likelihood: {reached:.2f} from a default fit, {CHROMHMM_REACHES} from ChromHMM.\n")
    if reached is None or reached < CHROMHMM_REACHES:
        bench.problems.append(f"chromatin: hmmkit reached only {reached}")
