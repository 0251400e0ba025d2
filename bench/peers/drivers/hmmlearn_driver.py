"""Time hmmlearn, with whichever of its two implementations is faster for each operation.

Follows the protocol of harness.hpp.
"""

import argparse
import json
import logging
import math
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sklearn
from hmmlearn import hmm
from numpy.typing import NDArray

EM_ITERATIONS = 3
MIN_REPEATS = 3
MIN_SECONDS = 0.3


@dataclass(frozen=True)
class Workload:
    initial: NDArray[np.float64]
    transition: NDArray[np.float64]
    emission: dict[str, NDArray[np.float64]]
    observations: NDArray[Any]
    lengths: NDArray[np.int64]

    @property
    def steps(self) -> int:
        return len(self.observations)

    def prefix(self, steps: int) -> "Workload":
        lengths = self.lengths[self.lengths.cumsum() - self.lengths < steps]
        lengths[0] = min(lengths[0], steps)  # Only a first sequence is ever cut short.
        return replace(self, observations=self.observations[: lengths.sum()], lengths=lengths)


class Timing(NamedTuple):
    seconds: float  # of one pass over the data
    log_likelihood: float


def load(directory: Path) -> Workload:
    model = json.loads((directory / "model.json").read_text())
    emission = {key: np.array(v) for key, v in model["emission"].items() if isinstance(v, list)}
    lengths = np.fromfile(directory / "lengths.i64", "<i8")
    observations: NDArray[Any]
    if "probabilities" in emission:
        observations = np.fromfile(directory / "observations.i32", "<i4").astype(np.intp)
    else:
        observations = np.fromfile(directory / "observations.f64", "<f8")
    initial, transition = np.array(model["initial"]), np.array(model["transition"])
    return Workload(initial, transition, emission, observations.reshape(lengths.sum(), -1), lengths)


def estimator(w: Workload, implementation: str) -> Any:
    options = {
        "n_components": len(w.initial),
        "implementation": implementation,
        "init_params": "",
        "n_iter": EM_ITERATIONS,
        "tol": -math.inf,
    }
    if "probabilities" in w.emission:
        model = hmm.CategoricalHMM(n_features=w.emission["probabilities"].shape[1], **options)
        model.emissionprob_ = w.emission["probabilities"].copy()
    else:
        kind, key = ("diag", "variances") if "variances" in w.emission else ("full", "covariances")
        model = hmm.GaussianHMM(covariance_type=kind, covars_prior=0, **options)
        model.means_, model.covars_ = w.emission["means"].copy(), w.emission[key].copy()
    model.startprob_, model.transmat_ = w.initial.copy(), w.transition.copy()
    return model


def best_of(w: Workload, operation: str, implementation: str, repeats: int, duration: float) -> Timing:
    """The best of at least `repeats` runs that together take at least `duration` seconds."""
    method = {"score": "score", "viterbi": "decode", "posterior": "score_samples", "em": "fit"}
    lengths = w.lengths if len(w.lengths) > 1 else None
    deadline = time.perf_counter() + duration
    times: list[float] = []
    while len(times) < repeats or time.perf_counter() < deadline:
        call = getattr(estimator(w, implementation), method[operation])
        start = time.perf_counter()
        result = call(w.observations, lengths)
        times.append(time.perf_counter() - start)
    if operation == "em":
        timing = Timing(min(times) / EM_ITERATIONS, result.score(w.observations, lengths))
    else:
        timing = Timing(min(times), result if operation == "score" else result[0])
    if not math.isfinite(timing.log_likelihood):
        raise ValueError("result not finite")
    return timing


def report(w: Workload, operation: str, limit: float, implementations: list[str]) -> None:
    probe = w.prefix(max(w.steps // 50, 200))
    # EM degenerates on so little data, so an iteration is judged as two posterior passes.
    proxy, passes = ("posterior", 2 * EM_ITERATIONS) if operation == "em" else (operation, 1)
    probed = {}
    for implementation in implementations:
        try:
            probed[implementation] = best_of(probe, proxy, implementation, 1, 0.05).seconds
        except ValueError as error:  # "scaling" can underflow.
            print(f"{operation} failed with {implementation}: {error}", file=sys.stderr)
    fitting = int(probe.steps * limit / (passes * min(probed.values())))
    timed = w if fitting >= w.steps else w.prefix(max(fitting // 2, probe.steps))
    # A probe is too noisy to settle a close race; decoding is the same code in both.
    close = [name for name, seconds in probed.items() if seconds <= 1.3 * min(probed.values())]
    contenders = close[:1] if operation == "viterbi" else close
    best = min(best_of(timed, operation, name, MIN_REPEATS, MIN_SECONDS) for name in contenders)
    answer = f"{best.log_likelihood:.15g}" if timed.steps == w.steps else ""
    print(f"result,{operation},{1e9 * best.seconds / timed.steps:.2f},{answer}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", action="store_true", help="only the log-space implementation")
    parser.add_argument("directory", type=Path)
    parser.add_argument("limit", type=float, help="seconds for one repeat")
    args = parser.parse_args()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    sklearn.set_config(assume_finite=True)
    workload = load(args.directory)
    for operation in ("score", "viterbi", "posterior", "em"):
        report(workload, operation, args.limit, ["log"] if args.log else ["scaling", "log"])


if __name__ == "__main__":
    main()
