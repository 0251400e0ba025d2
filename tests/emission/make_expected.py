"""Write expected.json: SciPy's densities and maximum likelihoods, and hmmlearn's inference."""

import copy
import json
from pathlib import Path

import numpy as np
from hmmlearn import hmm
from scipy import optimize, special, stats

rng = np.random.default_rng(5)
ROWS = 48
COLUMNWISE = {
    "bernoulli": lambda s, d: stats.bernoulli(s["probabilities"][d]),
    "poisson": lambda s, d: stats.poisson(s["means"][d]),
    "negative_binomial": lambda s, d: stats.nbinom(r := s["shapes"][d], r / (r + s["means"][d])),
    "exponential": lambda s, d: stats.expon(scale=s["means"][d]),
    "gamma": lambda s, d: stats.gamma(s["shapes"][d], scale=s["means"][d] / s["shapes"][d]),
    "von_mises": lambda s, d: stats.vonmises(s["concentrations"][d], loc=s["centres"][d]),
}


def width(s):
    """The number of columns of a state's law."""
    if "parts" in s:
        return sum(map(width, s["parts"]))
    if "components" in s or "inner" in s:
        return width(s.get("inner") or s["components"][0])
    return 1 if s["law"] == "discrete" else len(next(v for v in s.values() if isinstance(v, list)))


def covariance(s):
    return np.array(s["covariance"]) if "covariance" in s else np.diag(s["variances"])


def lagged(x, lags):
    padded = np.vstack([np.full((lags, x.shape[1]), np.nan), x])
    return np.hstack([padded[lags - k : len(padded) - k] for k in range(1, lags + 1)])


def by_pattern(x, density):
    """Apply density(values, which columns) to the rows that lack the same values."""
    result = np.zeros(len(x))
    for seen in np.unique(~np.isnan(x), axis=0):
        rows = (~np.isnan(x) == seen).all(axis=1)
        if seen.any():
            result[rows] = density(x[rows][:, seen], seen)
    return result


def log_density(s, x):
    law = s["law"]
    if law in COLUMNWISE:
        laws = [COLUMNWISE[law](s, d) for d in range(width(s))]
        logs = [
            f.logpmf(c) if hasattr(f.dist, "pmf") else f.logpdf(c) for f, c in zip(laws, x.T, strict=True)
        ]
        return np.where(np.isnan(x.T), 0, logs).sum(axis=0)
    if law == "gaussian":
        return by_pattern(
            x,
            lambda v, k: stats.multivariate_normal.logpdf(
                v, np.array(s["centres"])[k], covariance(s)[k][:, k]
            ),
        )
    if law == "student_t":
        return by_pattern(
            x,
            lambda v, k: stats.multivariate_t.logpdf(
                v, np.array(s["centres"])[k], covariance(s)[k][:, k], s["degrees"][0]
            ),
        )
    if law == "log_normal":
        return log_density(s | {"law": "gaussian"}, np.log(x)) - np.nansum(np.log(x), axis=1)
    if law == "autoregressive":
        before = lagged(x, len(s["coefficients"][0]) // width(s))
        return log_density(s | {"law": "gaussian"}, x - before @ np.transpose(s["coefficients"]))
    if law == "discrete":
        return by_pattern(x, lambda v, _: np.log(s["weights"])[v[:, 0].astype(int)])
    if law == "multinomial":
        p = np.array(s["weights"])
        return by_pattern(x, lambda v, k: stats.multinomial.logpmf(v, v.sum(axis=1), p[k] / p[k].sum()))
    if law == "mixture":
        return special.logsumexp(
            [np.log(w) + log_density(c, x) for w, c in zip(s["weights"], s["components"], strict=True)],
            axis=0,
        )
    if law == "product":
        columns = np.split(x, np.cumsum([width(part) for part in s["parts"]])[:-1], axis=1)
        return sum(log_density(part, own) for part, own in zip(s["parts"], columns, strict=True))
    total = np.zeros(len(x))  # zero-inflated
    for d, z in enumerate(s["probabilities"]):
        inner = COLUMNWISE[s["inner"]["law"]](s["inner"], d)
        own = (
            inner.pmf(x[:, d])
            if hasattr(inner.dist, "pmf")
            else np.where(x[:, d] == 0, 0, inner.pdf(x[:, d]))
        )
        total += np.nan_to_num(np.log(z * (x[:, d] == 0) + (1 - z) * own))
    return total


def draw(s, n):
    law = s["law"]
    if law in COLUMNWISE:
        return np.transpose([COLUMNWISE[law](s, d).rvs(n, random_state=rng) for d in range(width(s))])
    if law == "discrete":
        return rng.choice(len(s["weights"]), (n, 1), p=s["weights"])
    if law == "multinomial":
        return rng.multinomial(rng.integers(1, 30, n), s["weights"])
    if law == "mixture":
        return np.array([draw(c, n) for c in s["components"]])[
            draw(s | {"law": "discrete"}, n)[:, 0], range(n)
        ]
    if law == "product":
        return np.hstack([draw(part, n) for part in s["parts"]])
    if law == "zero_inflated":
        return draw(s["inner"], n) * (rng.random((n, width(s))) > s["probabilities"])
    if law == "student_t":
        return stats.multivariate_t.rvs(s["centres"], covariance(s), s["degrees"][0], n, random_state=rng)
    x = rng.multivariate_normal(s["centres"], covariance(s), n)
    for t in range(n if law == "autoregressive" else 0):
        x[t] += s["coefficients"] @ np.nan_to_num(lagged(x, len(s["coefficients"][0]) // width(s))[t])
    return np.exp(x) if law == "log_normal" else x


def moved(s, steps):
    """The law with each parameter moved by the next of `steps`, in coordinates that have no bounds."""
    s = copy.copy(s)
    for key, value in s.items():
        if key == "inner":
            s[key] = moved(value, steps)
        elif key in ("parts", "components"):
            s[key] = [moved(each, steps) for each in value]
        elif key != "law":
            step = np.reshape([next(steps) for _ in np.ravel(value)], np.shape(value))
            if key == "covariance":
                factor = np.linalg.cholesky(value) + np.tril(step)
                new = factor @ factor.T
            elif key == "weights":
                new = special.softmax(np.log(value) + step)
            elif key == "probabilities":
                new = special.expit(special.logit(value) + step)
            else:
                new = value + step if key in ("centres", "coefficients") else value * np.exp(step)
            s[key] = new.tolist()
    return s


def highest_likelihood(s, x):
    spare = iter([0] * 100)
    moved(s, spare)
    start = np.zeros(100 - len(list(spare)))
    best = optimize.minimize(
        lambda steps: -log_density(moved(s, iter(steps)), x).mean(), start, options={"gtol": 1e-7}
    )
    return -best.fun * len(x)


def law(name, **parameters):
    return {"law": name, **parameters}


def families(j):
    """The law of state j, 0 or 1, in each family."""
    full = {"covariance": [[[1, 0.5], [0.5, 2]], [[1.5, -0.5], [-0.5, 0.75]]][j]}
    diagonal = {"variances": [[1, 2], [1.5, 0.5]][j]}
    centres = {"centres": [[-1, 0.5], [3, -1]][j]}
    gamma = law("gamma", means=[[0.5, 2], [4, 0.75]][j], shapes=[[0.75, 30], [3, 2]][j])
    angles = law("von_mises", centres=[[-2, 0.25], [1, 2.5]][j], concentrations=[[1.5, 60], [4, 2]][j])
    poisson = law("poisson", means=[[1.5, 3], [6, 80]][j])
    spread = law("negative_binomial", means=[[2, 70], [9, 1500]][j], shapes=[[0.75, 4], [3, 2]][j])
    symbols = law("discrete", weights=[[0.5, 0.25, 0.25], [0.125, 0.125, 0.75]][j])
    second_order = [
        [[0.5, 0.125, -0.25, 0], [0, 0.25, 0.125, 0.25]],
        [[-0.25, 0, 0.25, 0.125], [0.25, 0.5, 0, -0.25]],
    ][j]
    first_order = law("autoregressive", centres=[2 * j - 1], variances=[1 + j], coefficients=[[0.5 - j]])
    weights = [[0.375, 0.625], [0.5, 0.5]][j]
    bells = [law("gaussian", centres=[8 * m + 3 * j, 4 * j - m], **full) for m in range(2)]
    rates = [law("poisson", means=[[2, 9], [20, 45]][m][j : j + 1]) for m in range(2)]
    return {
        "bernoulli": law("bernoulli", probabilities=[[0.125, 0.25, 0.75], [0.875, 0.75, 0.25]][j]),
        "multinomial": symbols | {"law": "multinomial"},
        "poisson": poisson,
        "negative binomial": spread,
        "exponential": law("exponential", means=[[0.25, 2], [3, 0.5]][j]),
        "gamma": gamma,
        "von Mises": angles,
        "log-normal": law("log_normal", **centres, **full),
        "Student full": law("student_t", **centres, **full, degrees=[3 + j]),
        "Student diagonal": law("student_t", **centres, **diagonal, degrees=[2 + j]),
        "autoregressive full": law("autoregressive", **centres, **full, coefficients=second_order),
        "autoregressive diagonal": law("autoregressive", **centres, **diagonal, coefficients=second_order),
        "Gaussian mixture": law("mixture", weights=weights, components=bells),
        "Poisson mixture": law("mixture", weights=weights, components=rates),
        "zero-inflated gamma": law("zero_inflated", probabilities=[0.25, 0.125 + j / 4], inner=gamma),
        "zero-inflated Poisson": law("zero_inflated", probabilities=[0.375, 0.25 + j / 4], inner=poisson),
        "product": law("product", parts=[gamma, symbols, first_order]),
    }


def table(x):
    return [[None if np.isnan(value) else value for value in row] for row in np.asarray(x, float).tolist()]


def family_case(states):
    """Rows drawn from state 0, with holes."""
    x = draw(states[0], ROWS).astype(float)
    x = np.array([float(f"{value:.4g}") for value in x.flat]).reshape(x.shape)
    x[5] = x[17, 0] = x[18, -1] = x[30, 0] = x[41, -1] = np.nan
    densities = np.transpose([log_density(s, x) for s in states])
    return {
        "states": states,
        "data": table(x),
        "log_densities": [[float(f"{value:.13g}") for value in row] for row in densities],
        "highest": highest_likelihood(states[0], x),
    }


def peer_case(model, states, x, **parameters):
    model.startprob_, model.transmat_ = np.array([0.25, 0.75]), np.array([[0.875, 0.125], [0.25, 0.75]])
    for name, value in parameters.items():
        setattr(model, name, np.array(value))
    return {
        "states": states,
        "data": table(x),
        "log_likelihood": model.score(x, [9, 7]),
        "path": model.decode(x, [9, 7])[1].tolist(),
        "posterior": model.predict_proba(x, [9, 7]).tolist(),
    }


def peer_cases():
    cases = {}
    for kind in ("full", "diag", "spherical", "tied"):
        means, weights = rng.normal(size=(2, 3, 2)).round(2), [[0.5, 0.25, 0.25], [0.125, 0.25, 0.625]]
        roots = rng.normal(size=(2, 3, 2, 2)).round(1)
        full = roots @ roots.swapaxes(2, 3) + np.eye(2) / 2
        covars = {
            "full": full,
            "diag": full.diagonal(0, 2, 3),
            "spherical": full[..., 0, 0],
            "tied": full[:, 0],
        }[kind]
        states = [
            {"weights": weights[j], "means": means[j].tolist(), "covars": covars[j].tolist()}
            for j in range(2)
        ]
        x = (2 * rng.normal(size=(16, 2))).round(2)
        cases[kind] = peer_case(
            hmm.GMMHMM(2, 3, covariance_type=kind), states, x, weights_=weights, means_=means, covars_=covars
        )
    both = {name: [families(j)[name] for j in range(2)] for name in ("multinomial", "poisson")}
    x = rng.multinomial(5, [0.3, 0.2, 0.5], 16)
    emission = [s["weights"] for s in both["multinomial"]]
    cases["multinomial"] = peer_case(
        hmm.MultinomialHMM(2, n_trials=5), both["multinomial"], x, emissionprob_=emission
    )
    x = rng.poisson([3, 23], (16, 2))
    cases["poisson"] = peer_case(
        hmm.PoissonHMM(2), both["poisson"], x, lambdas_=[s["means"] for s in both["poisson"]]
    )
    return cases


if __name__ == "__main__":
    scipy = {name: family_case([first, families(1)[name]]) for name, first in families(0).items()}
    text = json.dumps({"scipy": scipy, "hmmlearn": peer_cases()}, separators=(",", ":"), allow_nan=False)
    Path(__file__).with_name("expected.json").write_text(text + "\n")
