"""Whole fits: hmmkit's default against one hmmlearn run, and hmmkit's ways to learn side by side."""

import logging
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from hmmlearn import hmm
from threadpoolctl import threadpool_limits

from peers import peers

from .markdown import figure, print_table
from .measure import WORK, Bench, build, note

SEEDS = 7
HMMLEARN_MODELS = {"poisson": "PoissonHMM", "gaussian": "GaussianHMM", "discrete": "CategoricalHMM"}


class Series(NamedTuple):
    name: str
    family: str
    values: peers.Floats
    best_known: dict[int, float]  # by the number of states


def real_series(folder: Path) -> Iterator[Series]:
    def table(name: str) -> peers.Floats:
        return np.loadtxt(folder / name, delimiter=",", skiprows=1)

    quakes = table("earthquakes.csv")[:, 1:]
    yield Series("earthquakes", "poisson", quakes, {2: -341.878701, 3: -328.527483, 4: -326.285016})
    geyser = table("old_faithful.csv")
    yield Series("waiting", "gaussian", geyser[:, :1], {2: -1092.399468, 3: -1050.326250})
    yield Series("duration", "gaussian", geyser[:, 1:], {2: -239.816297})
    yield Series("geyser", "gaussian", geyser, {2: -1341.933076, 3: -1183.676067})
    returns = np.diff(np.log(table("eustockmarkets.csv")), axis=0)
    yield Series("percent", "gaussian", 100 * returns, {2: -7824.453796, 3: -7739.069944})
    yield Series("returns", "gaussian", returns, {2: 26419.591707})
    bases = "".join((folder / "lambda.fasta").read_text().splitlines()[1:])
    genome = np.array([["ACGT".index(base)] for base in bases], dtype=np.float64)
    yield Series("lambda", "discrete", genome, {2: -66678.071275})


def hmmlearn_milliseconds(series: Series, states: int, seed: int) -> float:
    """One run to convergence, on one thread."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    gaussian = series.family == "gaussian"
    options = {"covariance_type": "full"} if gaussian else {}
    make = getattr(hmm, HMMLEARN_MODELS[series.family])
    model = make(n_components=states, n_iter=1000, tol=1e-6, random_state=seed, **options)
    with threadpool_limits(1):
        start = time.perf_counter()
        model.fit(series.values if gaussian else series.values.astype(np.int64))
        return 1e3 * (time.perf_counter() - start)


def against_hmmlearn(bench: Bench) -> None:
    """a default fit of each real series in --data, against one hmmlearn run to convergence"""
    if bench.data is None:
        sys.exit("fit needs --data FOLDER")
    program = build("bench", "bench_fit")
    WORK.mkdir(parents=True, exist_ok=True)
    all_series = {series.name: series for series in real_series(bench.data)}
    lines = []
    for series in (all_series[name] for name in peers.select(list(all_series), bench.only)):
        path = WORK / f"{series.name}.txt"
        np.savetxt(path, series.values, header="{} {}".format(*series.values.shape), comments="")
        for states, best in series.best_known.items():
            note(f"fitting {series.name} with {states} states")
            fits = [
                bench.run(program, series.family, states, path, seed, repeats=1)[0] for seed in range(SEEDS)
            ]
            ours = median(fit["real_time"] for fit in fits)
            theirs = median(hmmlearn_milliseconds(series, states, seed) for seed in range(SEEDS))
            reached = sum(fit["log_likelihood"] > best - 0.01 for fit in fits)
            times = [figure(ours), figure(theirs), f"{figure(theirs / ours)}x"]
            lines.append([series.name, str(states), f"{reached}/{SEEDS}", *times])
    print_table(["series", "states", "best known", "hmmkit, ms", "hmmlearn, ms", "ratio"], lines)


def ways_to_learn(bench: Bench) -> None:
    """every way to learn on 100,000 simulated steps, and fits of large symbols and rare regimes"""
    records = bench.run(build("bench", "bench_fit"), repeats=1)
    lines = [
        [
            each["name"],
            figure(each["real_time"]),
            f"{each['steps_taken']:.0f}",
            f"{each['log_likelihood']:,.2f}",
        ]
        for each in records
    ]
    print_table(["call", "ms", "iterations", "log-likelihood"], lines)
