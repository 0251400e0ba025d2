#!/usr/bin/env python3
"""Write hidden Markov model conformance cases with exact answers, one JSON file each.

    make_cases.py --seed N --out DIR

Every seed gives the same case names with other sizes, lengths and parameters. The answers
come from the plain textbook recursions, unscaled, in 60-digit arithmetic with an unbounded
exponent. Each input double is taken as exact; nothing is renormalised.

Conventions
  * Minus infinity is the string "-inf". An impossible sequence has no path or posterior.
  * A missing step or coordinate is null and is marginalised out.
  * "final" weights the last step in every answer; a Baum-Welch step leaves it unchanged.
  * A "viterbi_path" entry is null unless that path is the best by a clear margin.
  * "em_step" is one Baum-Welch step without priors or floors. Missing steps count for the
    transitions only. A row or state with an expected count of zero keeps its parameters.
  * "float32" is true if rounding the inputs to float moves no log-likelihood or posterior
    by more than 1e-4. It promises nothing about float arithmetic, paths or "em_step".

Tolerances (a case's "tolerance" object replaces these defaults)
  * "log_likelihood", 1e-9: relative to max(1, |expected|); also for the Viterbi score.
  * "posterior", 1e-8: absolute.
  * "em_step", 1e-6: relative to max(p, 1e-300) for a probability, to max(|mean|, standard
    deviation) for a mean, and to sqrt(C[i][i] * C[j][j]) for a covariance entry.
"""

from __future__ import annotations

import argparse
import json
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from mpmath import mp

mp.dps = 60

Array = np.ndarray
Rng = np.random.Generator
Model = dict[str, Any]
Sequence = list[Any]
Problem = tuple[Model, list[Sequence]]

# ---------------------------------------------------------------------------------- oracle


def exact(values: Any) -> Array:
    """Convert doubles, without rounding, to an array of multiprecision numbers."""
    return np.frompyfunc(mp.mpf, 1, 1)(np.asarray(values, dtype=float))


def doubles(values: Any) -> Any:
    """Round to (nested lists of) doubles."""
    return np.asarray(values).astype(float).tolist()


def log(p: Any) -> float | str:
    """The logarithm as it is written to JSON."""
    return float(mp.log(p)) if p else "-inf"


def density(emission: Model, state: int) -> Callable[[Any], Any]:
    """The function that gives the probability or density of an observed step in one state."""
    if emission["type"] == "discrete":
        return exact(emission["probabilities"][state]).item
    diagonal = "variances" in emission
    mean = exact(emission["means"][state])
    spread = exact(emission["variances" if diagonal else "covariances"][state])

    @cache
    def marginal(*seen: int) -> tuple[Array, Any]:
        """The precision and the determinant of the covariance of some coordinates."""
        if diagonal:
            return 1 / spread[list(seen)], mp.fprod(spread[list(seen)])
        matrix = mp.matrix(spread[np.ix_(seen, seen)].tolist())
        return np.array(mp.inverse(matrix).tolist()), mp.det(matrix)

    def evaluate(step: list[float | None]) -> Any:
        seen = [d for d, x in enumerate(step) if x is not None]
        precision, determinant = marginal(*seen)
        diff = exact([step[d] for d in seen]) - mean[seen]
        square = mp.fdot(diff, precision * diff if diagonal else precision @ diff)
        return mp.exp(-square / 2) / mp.sqrt((2 * mp.pi) ** len(seen) * determinant)

    return evaluate


class Trellis:
    """The exact forward, backward and Viterbi recursions over one sequence."""

    def __init__(self, model: Model, sequence: Sequence) -> None:
        ones = [1.0] * len(model["initial"])
        self.initial, self.a = exact(model["initial"]), exact(model["transition"])
        self.final = exact(model.get("final", ones))
        states = [density(model["emission"], state) for state in range(len(ones))]
        self.b = np.array([[mp.one if x is None else f(x) for f in states] for x in sequence])
        alpha, beta = [self.initial * self.b[0]], [self.final]
        for b in self.b[1:]:
            alpha.append(np.array([mp.fdot(alpha[-1], column) for column in self.a.T]) * b)
        for b in self.b[:0:-1]:
            ahead = b * beta[-1]
            beta.append(np.array([mp.fdot(row, ahead) for row in self.a]))
        self.alpha, self.beta = np.array(alpha), np.array(beta[::-1])
        self.likelihood = mp.fdot(alpha[-1], self.final)
        self.gamma = self.alpha * self.beta / self.likelihood if self.likelihood else None

    def transition_counts(self) -> Array:
        """The expected number of uses of each transition."""
        before, after = self.alpha[:-1].T, (self.b * self.beta)[1:].T
        return self.a * np.array([[mp.fdot(u, v) for v in after] for u in before]) / self.likelihood

    def viterbi(self) -> tuple[Any, list[int] | None]:
        """The best path's probability, and the path unless another comes close."""
        delta = [self.initial * self.b[0]]
        for b in self.b[1:]:
            delta.append((delta[-1][:, None] * self.a).max(axis=0) * b)
        best = max(delta[-1] * self.final)
        if not best:
            return best, None
        margin = mp.exp(1e-6 + 1e-13 * abs(mp.log(best)))
        path, onward = [], self.final
        for row in reversed(delta):
            scores = row * onward
            path.append(int(scores.argmax()))
            if sum(scores * margin >= scores[path[-1]]) > 1:
                return best, None
            onward = self.a[:, path[-1]]
        return best, path[::-1]

    def hardest_steps(self) -> list[int]:
        """Where a probable state lags most in the forward, backward and emission terms."""
        return [
            int(np.where(self.gamma > 1e-3, x / x.max(axis=1)[:, None], 1).min(axis=1).argmin())
            for x in (self.alpha, self.beta, self.b)
        ]


def em_step(model: Model, sequences: list[Sequence], trellises: list[Trellis]) -> Model | None:
    """The model after one Baum-Welch step, or None if that is undefined or degenerate."""
    steps = [x for sequence in sequences for x in sequence]
    observed = [x for x in steps if x is not None]
    if any(t.gamma is None for t in trellises) or any(None in np.ravel(x) for x in observed):
        return None
    weights = np.vstack([t.gamma for t in trellises])[[x is not None for x in steps]].T
    counts = sum(t.transition_counts() for t in trellises)
    if any(0 < row.sum() < 1e-200 for row in (*weights, *counts)):
        return None  # In doubles, such a count may or may not be zero.
    new = json.loads(json.dumps(model))
    new["initial"] = doubles(sum(t.gamma[0] for t in trellises) / len(trellises))
    for state, row in enumerate(counts):
        if row.sum():
            new["transition"][state] = doubles(row / row.sum())
    emission, data = new["emission"], np.array(observed)
    for state, w in enumerate(weights):
        if not w.sum():
            continue
        w = w / w.sum()
        if emission["type"] == "discrete":
            row = emission["probabilities"][state]
            row[:] = [float(w[data == symbol].sum()) for symbol in range(len(row))]
            continue
        mean = w @ exact(data)
        diff = exact(data) - mean
        if "variances" in emission:
            key, spread = "variances", doubles(w @ (diff * diff))
            growth = np.divide(spread, emission[key][state])
        else:
            key, spread = "covariances", doubles((diff.T * w) @ diff)
            growth = np.linalg.eigvals(np.linalg.solve(emission[key][state], spread)).real
        if growth.min() < 1e-4:
            return None  # The state has collapsed onto too few points.
        emission["means"][state], emission[key][state] = doubles(mean), spread
    return new


def answers(model: Model, sequences: list[Sequence], rng: Rng) -> tuple[Model, list[Trellis]]:
    """The "expected" object of a case, and the trellises behind it."""
    trellises = [Trellis(model, sequence) for sequence in sequences]
    best, paths = zip(*(t.viterbi() for t in trellises), strict=False)
    possible = [(s, t) for s, t in enumerate(trellises) if t.likelihood]
    chosen = {(s, i) for s, t in possible for i in (0, len(t.b) - 1, *t.hardest_steps())}
    others = [(s, i) for s, t in possible for i in range(len(t.b)) if (s, i) not in chosen]
    chosen.update(others[k] for k in rng.permutation(len(others))[: max(3, 12 - len(chosen))])
    expected = {
        "log_likelihood": [log(t.likelihood) for t in trellises],
        "viterbi_log_probability": [log(p) for p in best],
        "viterbi_path": list(paths),
        "posterior": [
            {"sequence": s, "t": t, "probabilities": doubles(trellises[s].gamma[t])}
            for s, t in sorted(chosen)
        ],
    }
    if stepped := em_step(model, sequences, trellises):
        expected["em_step"] = stepped
    return expected, trellises


def to_float32(value: Any) -> Any:
    """Round every double in a JSON value; raise ValueError if one leaves the normal range."""
    if isinstance(value, dict):
        return {key: to_float32(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_float32(item) for item in value]
    if isinstance(value, float) and value:
        if not 1.2e-38 < abs(value) < 3.4e38:
            raise ValueError("outside the normal range of float")
        return float(np.float32(value))
    return value


def survives_float32(model: Model, sequences: list[Sequence], trellises: list[Trellis]) -> bool:
    """Whether float inputs keep every log-likelihood and posterior within 1e-4."""
    try:
        model, sequences = to_float32(model), to_float32(sequences)
        np.linalg.cholesky(model["emission"].get("covariances", [[1.0]]))
    except ValueError:  # Includes a covariance that is no longer positive definite.
        return False
    for sequence, old in zip(sequences, trellises, strict=False):
        if old.likelihood:
            new = Trellis(model, sequence)
            change = abs(log(new.likelihood / old.likelihood)) / max(1, abs(log(old.likelihood)))
            if max(change, abs(new.gamma - old.gamma).max()) > 1e-4:
                return False
    return True


# ------------------------------------------------------------------------- building blocks


def hmm(initial: Any, transition: Any, emission: Model) -> Model:
    return {"initial": doubles(initial), "transition": doubles(transition), "emission": emission}


def discrete(probabilities: Any) -> Model:
    return {"type": "discrete", "probabilities": doubles(probabilities)}


def gaussian(means: Any, spread: Any) -> Model:
    """Diagonal if `spread` is states x D, full if it is states x D x D."""
    spread = np.asarray(spread)
    kind, key = ("diagonal", "variances") if spread.ndim == 2 else ("full", "covariances")
    if kind == "full":
        spread = (spread + spread.transpose(0, 2, 1)) / 2
    return {"type": "gaussian", "covariance_type": kind, "means": doubles(means), key: doubles(spread)}


def on_a_line(n: int, gap: float) -> Model:
    """One-dimensional unit Gaussians whose means are `gap` apart."""
    return gaussian(gap * np.arange(n)[:, None], np.ones((n, 1)))


def stochastic(rng: Rng, allowed: Any) -> Array:
    """Random rows that sum to one, weighted by `allowed` and zero where it is."""
    weights = rng.uniform(0.05, 1, np.shape(allowed)) * allowed
    return weights / weights.sum(axis=-1, keepdims=True)


def random_model(rng: Rng, n: int, kind: str, dims: int = 0, scale: float = 1, offset: float = 0) -> Model:
    """A dense model; `kind` is "discrete", "diagonal" or "full"."""
    dims = dims or rng.integers(2, 5)
    means = offset + scale * rng.normal(0, 1.5, (n, dims))
    if kind == "discrete":
        emission = discrete(stochastic(rng, rng.uniform(0.2, 1, (n, dims + 3)) ** 2))
    elif kind == "diagonal":
        emission = gaussian(means, scale**2 * rng.uniform(0.5, 2, (n, dims)))
    else:
        root = rng.normal(0, 0.6, (n, dims, dims))
        emission = gaussian(means, scale**2 * (root @ root.transpose(0, 2, 1) + np.eye(dims) / 2))
    return hmm(stochastic(rng, np.ones(n)), stochastic(rng, 1 + 3 * np.eye(n)), emission)


def emit(rng: Rng, model: Model, states: Any) -> Sequence:
    """Draw one observation from each of the given states."""
    e = model["emission"]
    if e["type"] == "discrete":
        return [int(rng.choice(len(p), p=p)) for p in np.array(e["probabilities"])[states]]
    roots = np.linalg.cholesky(e.get("covariances") or [np.diag(v) for v in e["variances"]])
    return [doubles(e["means"][s] + roots[s] @ rng.normal(size=len(roots[s]))) for s in states]


def sample(rng: Rng, model: Model, length: int) -> Sequence:
    """Draw a sequence from the model."""
    states = [rng.choice(len(model["initial"]), p=model["initial"])]
    while len(states) < length:
        states.append(rng.choice(len(model["initial"]), p=model["transition"][states[-1]]))
    return emit(rng, model, states)


def sampled(rng: Rng, model: Model, length: int = 100, count: int = 2) -> Problem:
    """The model with `count` of its own sequences, each of roughly `length` steps."""
    return model, [sample(rng, model, round(length * rng.uniform(0.8, 1.2))) for _ in range(count)]


# ----------------------------------------------------------------------------------- cases


def textbook(_: Rng, initial: Any, transition: Any, emission: Any, sequence: Sequence) -> Problem:
    return hmm(initial, transition, discrete(emission)), [sequence]


def ordinary(rng: Rng, kind: str, n: int = 0, length: int = 100, count: int = 2, **shape: Any) -> Problem:
    return sampled(rng, random_model(rng, n or rng.integers(2, 5), kind, **shape), length, count)


def many_states(rng: Rng) -> Problem:
    n = rng.integers(262, 290)
    ring = sum(np.roll(np.eye(n), k, axis=1) for k in range(3))
    emission = discrete(stochastic(rng, np.ones((n, 4))))
    model = hmm(stochastic(rng, np.arange(n) // 2 == 128), stochastic(rng, ring), emission)
    return sampled(rng, model, 8, 1)


def ragged(rng: Rng, kind: str, longest: int) -> Problem:
    model = random_model(rng, rng.integers(2, 5), kind)
    lengths = np.minimum([1, rng.integers(50, 90), 2, 1, *rng.integers(3, 40, 4), 2, 1], longest)
    return model, [sample(rng, model, length) for length in lengths]


def two_blocks(rng: Rng, story: str, decades: tuple[float, float]) -> Problem:
    """Two unconnected blocks of states; one lags by `decades` powers of ten, in small steps.

    Symbols 0 and 1 favour the first and second block, 2 and 3 occur in that block only, and
    the rest are neutral. The blocks swap roles in the second sequence.
    """
    size, steps = rng.integers(1, 4), rng.integers(300, 500)
    odds = 10 ** (-rng.uniform(*decades) / steps)
    neutral = stochastic(rng, np.ones((size, 3))) * (0.6 - 0.3 * odds)
    heads = [0.3, 0.3 * odds, 0.1, 0], [0.3 * odds, 0.3, 0, 0.1]
    emission = discrete([[*head, *row] for head in heads for row in neutral])
    transition = np.kron(np.eye(2), stochastic(rng, np.ones((size, size))))
    model = hmm(np.full(2 * size, 0.5 / size), transition, emission)

    def favour(block: int, count: int) -> Sequence:
        return rng.permutation([block] * count + list(rng.integers(4, 7, count // 4))).tolist()

    if story == "final":
        model["final"] = [0.0] * size + [1.0] * size
        return model, [favour(0, steps)]
    return model, [
        {
            "comeback": favour(leader, steps) + favour(1 - leader, steps + rng.integers(1, 4)),
            "survivor": [*favour(leader, steps), 3 - leader, *favour(leader, 8)],
            "backward": [3 - leader, *favour(leader, steps)],
        }[story]
        for leader in (0, 1)
    ]


def left_to_right(rng: Rng, decades: float, jump: bool, backward: bool = False) -> Problem:
    """An excursion in the data that the chain cannot follow, because it could not return."""
    steps = 1 if jump else rng.integers(100, 200)
    gap = np.sqrt(2 * np.log(10) * decades * rng.uniform(1, 1.2) / steps)
    transition = stochastic(rng, np.eye(3) + 0.01 * np.eye(3, k=1))
    model = hmm([1, 0, 0], transition, on_a_line(3, gap))
    a, b, c = rng.integers(15, 30, 3)
    runs = [a, 2 * steps + b, steps, b, c] if backward else [a, steps, 2 * steps + a, b, c]
    return model, [emit(rng, model, np.repeat([0, 1, 0, 1, 2], runs))]


def outlier(rng: Rng, sigmas: float, tied: bool = False) -> Problem:
    model = random_model(rng, 3, "diagonal", dims=1)
    e = model["emission"]
    if tied:
        e["means"][1], e["variances"][:2] = e["means"][0], [[rng.uniform(3, 4)]] * 2
    model, sequences = sampled(rng, model)
    edge = np.max(e["means"] + sigmas * rng.uniform(1, 1.1) * np.sqrt(e["variances"]))
    sequences[0][rng.integers(10, 60)] = [float(edge)]
    return model, sequences


def hidden_winner(rng: Rng, rival: float, decades: float) -> Problem:
    """An outlier costs a narrow state `decades` powers of ten, which it then wins back.

    Its wide rival starts at probability `rival`, so the lag itself is in range: a scaled
    recursion loses the winner without any zero, overflow or NaN to show for it.
    """
    wide, cost = rng.uniform(20, 40), np.log(10) * (decades + rng.uniform(0, 5))
    model = hmm([1, rival], np.eye(2), gaussian([[0], [0]], [[1], [wide**2]]))
    sequence, lead = [], -np.log(rival)
    while len(sequence) < 2 or lead < 0:
        x = rng.normal() if sequence else np.sqrt(2 * (cost + np.log(wide)) / (1 - wide**-2))
        lead += np.log(wide) - x * x * (1 - wide**-2) / 2
        sequence.append([float(x)])
    return model, [sequence]


def unreachable_best(rng: Rng, gap: tuple[float, float]) -> Problem:
    emission = gaussian([[0], [0.05], [rng.uniform(*gap)]], np.ones((3, 1)))
    transition = stochastic(rng, [[5, 1, 0], [1, 5, 0], [1, 1, 1]])
    model, sequences = sampled(rng, hmm([0.5, 0.5, 0], transition, emission))
    sequences[0][rng.integers(10, 60)] = model["emission"]["means"][2]
    return model, sequences


def tiny_transitions(rng: Rng, unit: float) -> Problem:
    transition = np.where(np.eye(3), 1, unit * rng.integers(1, 100, (3, 3)))
    model = hmm(transition[0], transition, on_a_line(3, rng.uniform(8, 10)))
    return model, [emit(rng, model, np.repeat([1, 0, 2, 1], rng.integers(60, 90, 4)))]


def structured(rng: Rng, kind: str, initial: Any, allowed: Any, length: int = 100, count: int = 2) -> Problem:
    """A random model whose initial and transition probabilities follow the given weights."""
    emission = random_model(rng, len(initial), kind)["emission"]
    model = hmm(stochastic(rng, initial), stochastic(rng, allowed), emission)
    return sampled(rng, model, length, count)


def periodic(rng: Rng) -> Problem:
    period = rng.integers(2, 5)
    cycle = np.kron(np.roll(np.eye(period), 1, axis=1), np.ones((2, 2)))
    return structured(rng, "discrete", np.ones(2 * period), cycle, 300)


def sticky(rng: Rng) -> Problem:
    emission = stochastic(rng, np.ones(4)) * rng.uniform(0.99, 1.01, (3, 4))
    emission = discrete(emission / emission.sum(axis=1, keepdims=True))
    transition = stochastic(rng, np.eye(3) + 1e-7)
    return sampled(rng, hmm(stochastic(rng, np.ones(3)), transition, emission), 8_000, 1)


def impossible(rng: Rng) -> Problem:
    """Only state 0 emits symbol 0, only the absorbing state 1 emits 1, and none emits 3."""
    emission = discrete(stochastic(rng, [[1, 0, 1, 0], [0, 1, 1, 0]]))
    model = hmm([1, 0], stochastic(rng, [[9, 1], [0, 1]]), emission)
    run = [2] * rng.integers(5, 40)
    return model, [[1, *run], [0, *run, 1], [*run, 1, 0, *run], [*run, 3], [3], [*run, 1, *run]]


def unseen_symbol(rng: Rng) -> Problem:
    model, sequences = ordinary(rng, "discrete")
    last = len(model["emission"]["probabilities"][0]) - 1
    return model, [[x for x in sequence if x not in (1, last)] for sequence in sequences]


def last_step_only(rng: Rng) -> Problem:
    emission = discrete(stochastic(rng, [[1, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 1]]))
    model = hmm(stochastic(rng, np.ones(3)), stochastic(rng, np.ones((3, 3))), emission)
    return model, [[*rng.integers(0, 3, rng.integers(20, 60)).tolist(), 3] for _ in range(2)]


def ill_conditioned(rng: Rng) -> Problem:
    dims = rng.integers(3, 6)
    axes = np.linalg.qr(rng.normal(size=(dims, dims)))[0] * np.logspace(0, -5, dims)
    covariances = [axes * rng.uniform(0.7, 1.4, dims) @ axes.T for _ in range(3)]
    emission = gaussian(rng.normal(size=(3, dims)) @ axes.T, covariances)
    return sampled(rng, {**random_model(rng, 3, "full"), "emission": emission})


def high_dimension(rng: Rng, scale: float) -> Problem:
    """The states overlap, so that the posteriors are not all zero or one."""
    means, variances = rng.normal(0, 0.1, (3, 200)), rng.uniform(0.9, 1.1, (3, 200))
    emission = gaussian(scale * means, scale**2 * variances)
    return sampled(rng, {**random_model(rng, 3, "diagonal"), "emission": emission}, 50, 1)


def final_state(rng: Rng, too_short: bool) -> Problem:
    chain = np.eye(4) + 0.1 * np.eye(4, k=1)
    model, sequences = structured(rng, "discrete", [1, 0, 0, 0], chain, 15, 4)
    model["final"] = [0.0, 0.0, rng.uniform(0.1, 0.5), rng.uniform(1.5, 3)]
    return model, [*sequences, sequences[0][: 2 if too_short else 3]]


def missing_steps(rng: Rng, kind: str) -> Problem:
    model, sequences = ordinary(rng, kind)
    gapped = [[None if rng.random() < 0.25 else x for x in s] for s in sequences]
    return model, [[None, *gapped[0]], gapped[1] + [None] * 9, [None] * 3]


def missing_coordinates(rng: Rng, kind: str) -> Problem:
    model, sequences = ordinary(rng, kind, dims=rng.integers(3, 6))
    for step in (x for sequence in sequences for x in sequence):
        for d in rng.permutation(len(step))[: rng.integers(len(step))]:
            step[d] = None
    sequences[0][rng.integers(50)] = None
    return model, sequences


def ties(rng: Rng) -> Problem:
    """Every state has an exact twin."""
    base = random_model(rng, rng.integers(2, 4), "discrete")
    emission = discrete(np.repeat(base["emission"]["probabilities"], 2, axis=0))
    transition = np.kron(base["transition"], np.full((2, 2), 0.5))
    return sampled(rng, hmm(np.repeat(base["initial"], 2) / 2, transition, emission), 40)


KINDS = ("discrete", "diagonal", "full")
CASES: dict[str, tuple[str, Callable[[Rng], Problem]]] = {}
# Where the conditioning puts a default tolerance out of reach of double precision.
TOLERANCES = {"ill_conditioned": {"log_likelihood": 1e-7, "posterior": 1e-5, "em_step": 1e-5}}


def case(name: str, about: str, build: Callable[..., Problem], **arguments: Any) -> None:
    CASES[name] = about, partial(build, **arguments)


case(
    "textbook_three_boxes",
    "Li Hang's three-box example.",
    textbook,
    initial=[0.2, 0.4, 0.4],
    transition=[[0.5, 0.2, 0.3], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5]],
    emission=[[0.5, 0.5], [0.4, 0.6], [0.7, 0.3]],
    sequence=[0, 1, 0],
)
case(
    "textbook_four_boxes",
    "Li Hang's four-box example.",
    textbook,
    initial=[0.25] * 4,
    transition=[[0, 1, 0, 0], [0.4, 0, 0.6, 0], [0, 0.4, 0, 0.6], [0, 0, 0.5, 0.5]],
    emission=[[0.5, 0.5], [0.3, 0.7], [0.6, 0.4], [0.8, 0.2]],
    sequence=[0, 0, 1, 1, 0],
)
case(
    "textbook_weather",
    "The rainy and sunny weather example.",
    textbook,
    initial=[0.6, 0.4],
    transition=[[0.7, 0.3], [0.4, 0.6]],
    emission=[[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
    sequence=[0, 1, 2],
)
for kind, sizes in zip(KINDS, [(2, 5, 8, 17, 65), (1, 4, 9, 33), (3, 7, 16)], strict=False):
    for n in sizes:
        case(
            f"ordinary_{n:02}_{kind}",
            f"A dense {n}-state model with {kind} emissions.",
            ordinary,
            kind=kind,
            n=n,
            length=60 if n == 65 else 150,
        )
case("many_states", "The best path uses state numbers that do not fit in a byte.", many_states)
case(
    "long_sequence",
    "Rounding errors add up over some 10,000 steps.",
    ordinary,
    kind="discrete",
    length=10_000,
    count=1,
)
case("ragged_batch", "Sequences of mixed lengths, including 1 and 2.", ragged, kind="diagonal", longest=100)
case(
    "ragged_single_steps",
    "Every sequence has length 1, so no transition is used.",
    ragged,
    kind="discrete",
    longest=1,
)
for depth, decades in ("float", (50, 70)), ("denormal", (317, 321)), ("double", (350, 450)):
    lag = f"slowly lags by more than 1e{decades[0]}"
    case(
        f"blocks_comeback_{depth}",
        f"A block of states {lag}, then wins.",
        two_blocks,
        story="comeback",
        decades=decades,
    )
    case(
        f"blocks_survivor_{depth}",
        f"A block of states {lag}, then alone stays possible.",
        two_blocks,
        story="survivor",
        decades=decades,
    )
    if depth != "denormal":
        case(
            f"blocks_backward_{depth}",
            f"The only possible block {lag} in the backward pass.",
            two_blocks,
            story="backward",
            decades=decades,
        )
for name, about, arguments in [
    ("slow_double", "slowly lags by about 1e450", {"decades": 450, "jump": False}),
    ("jump_double", "lags by about 1e450 after one step", {"decades": 450, "jump": True}),
    ("jump_float", "lags by about 1e90 after one step", {"decades": 90, "jump": True}),
    ("backward_slow", "slowly lags in the backward pass", {"decades": 450, "jump": False, "backward": True}),
    (
        "backward_jump",
        "lags in the backward pass after one step",
        {"decades": 450, "jump": True, "backward": True},
    ),
]:
    case(
        f"left_to_right_{name}",
        f"The true state of a left-to-right chain {about}.",
        left_to_right,
        **arguments,
    )
for sigmas in "40", "1e3", "1e6":
    case(
        f"outlier_{sigmas}",
        f"One point lies {sigmas} standard deviations from every state.",
        outlier,
        sigmas=float(sigmas),
    )
case(
    "outlier_tied_states",
    "Two states with the same emission share a 1e6-sigma outlier.",
    outlier,
    sigmas=1e6,
    tied=True,
)
for depth, rival, decades in ("float", 1e-20, 47), ("double", 1e-60, 326), ("deep", 1e-280, 340):
    case(
        f"hidden_winner_{depth}",
        f"The winning state's density is once 1e{decades} times lower than an improbable rival's.",
        hidden_winner,
        rival=rival,
        decades=decades,
    )
for depth, gap in ("denormal", (38.2, 38.4)), ("double", (45, 60)):
    case(
        f"unreachable_best_{depth}",
        f"Only an unreachable state is within {gap[0] - 1:.0f} sigma of one point.",
        unreachable_best,
        gap=gap,
    )
case(
    "transitions_tiny",
    "The data force transitions of probability near 1e-300.",
    tiny_transitions,
    unit=1e-301,
)
case(
    "transitions_denormal",
    "The data force transitions of denormal probability.",
    tiny_transitions,
    unit=5e-324,
)
case("periodic", "A periodic chain never forgets its phase.", periodic)
case(
    "absorbing",
    "Every sequence falls into an absorbing state.",
    structured,
    kind="diagonal",
    initial=[1, 1, 0],
    allowed=[[1, 1, 0.05], [1, 1, 0.05], [0, 0, 1]],
    length=400,
    count=3,
)
case("sticky", "A sticky chain with nearly equal emissions forgets very slowly.", sticky)
case("impossible", "Sequences become impossible at the first, a middle or the last step.", impossible)
for kind in KINDS[:2]:
    case(
        f"state_never_visited_{kind}",
        "A state cannot be reached and keeps its parameters.",
        structured,
        kind=kind,
        initial=[1, 0, 1],
        allowed=[[3, 0, 1], [1, 1, 1], [1, 0, 3]],
    )
    case(
        f"missing_steps_{kind}",
        "Whole steps are missing, in one sequence all of them.",
        missing_steps,
        kind=kind,
    )
case(
    "state_barely_visited",
    "A state's expected count is tiny but not zero.",
    structured,
    kind="diagonal",
    initial=[1, 1e-30, 1],
    allowed=[[3, 1e-30, 1], [1, 0.01, 1], [1, 1e-30, 3]],
    length=300,
)
case("state_last_step_only", "A state occurs only at the last step, so its row is kept.", last_step_only)
case("symbol_never_seen", "Two symbols, one of them the highest, never occur.", unseen_symbol)
for kind in KINDS[1:]:
    case(
        f"large_offset_{kind}",
        "The data have mean 1e9 and standard deviation near 1.",
        ordinary,
        kind=kind,
        offset=1e9,
        dims=1 if kind == "diagonal" else 0,
    )
    case(
        f"small_scale_{kind}",
        "The data have a scale of 1e-8.",
        ordinary,
        kind=kind,
        scale=1e-8,
        dims=1 if kind == "diagonal" else 0,
    )
    case(f"missing_coordinates_{kind}", "Single coordinates are missing.", missing_coordinates, kind=kind)
case("ill_conditioned", "Full covariances have a condition number near 1e10.", ill_conditioned)
case("high_dimension_underflow", "In 200 dimensions every density is below 1e-308.", high_dimension, scale=30)
case("high_dimension_overflow", "In 200 dimensions every density is above 1e308.", high_dimension, scale=1e-3)
case(
    "positive_log_likelihood",
    "Densities above one make the log-likelihood positive.",
    ordinary,
    kind="diagonal",
    scale=0.02,
    dims=1,
)
case("final_weights", "Paths must end in one of two weighted states.", final_state, too_short=False)
case(
    "final_unreachable", "The last sequence is too short to reach a final state.", final_state, too_short=True
)
case(
    "final_lagging",
    "The only final states lag by more than 1e350.",
    two_blocks,
    story="final",
    decades=(350, 450),
)
case("viterbi_ties", "Very many paths tie exactly for the best.", ties)


def build(name: str, seed: int) -> dict[str, Any]:
    """One finished case; its random stream depends only on the seed and its name."""
    about, builder = CASES[name]
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    model, sequences = builder(rng)
    expected, trellises = answers(model, sequences, rng)
    result = {
        "name": name,
        "about": about,
        "model": model,
        "sequences": sequences,
        "expected": expected,
        "float32": survives_float32(model, sequences, trellises),
    }
    if name in TOLERANCES:
        result["tolerance"] = TOLERANCES[name]
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in CASES:
        text = json.dumps(build(name, arguments.seed), allow_nan=False, separators=(",", ":"))
        (arguments.out / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
