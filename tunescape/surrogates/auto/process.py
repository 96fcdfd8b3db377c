"""A Gaussian process that learns its own distance between configurations.

Each feature is stretched piece by piece, since a score may hinge on a small part of a range, and
the features are then mixed a little, since one hyperparameter can make up for another. All outputs
share this distance, which keeps its many parameters from fitting any one output's noise.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, optimize

from tunescape.landscapes.arrays import Floats

_KNOTS = np.array([0, 0.03, 0.1, 0.25, 0.45, 0.65, 0.85, 1])
_PIECES = np.arange(len(_KNOTS) - 1)
# The parameters are standard normal. These turn them into log slopes, mixing and log variances.
_SLOPES = np.vstack(
    [
        np.full(len(_PIECES), 1.25),
        0.5 * np.linalg.cholesky(0.7 ** abs(_PIECES[:, None] - _PIECES)).T,
    ]
)
_TYPICAL_LOG_SLOPE = -0.5
_MIXING = 0.2
_VARIANCE_SPREAD = 1.5
_TYPICAL_LOG_VARIANCES = np.array([0, -3])  # signal, noise
_LEAST_NOISE = 1e-5

_EVALUATIONS = 40
_BLOCK, _MOST_BLOCKS = 512, 4  # the likelihood is summed over blocks, so its cost has a bound
_MOST_CENTRES = 2048


@dataclass(frozen=True, eq=False)
class Process:
    slopes: Floats  # [feature, piece]
    mixing: Floats  # [feature, feature]
    centres: Floats  # [centre, feature], stretched and mixed
    weights: Floats  # [centre, output]
    means: Floats  # [output]

    def __call__(self, features: Floats) -> Floats:
        points = _stretched(_pieces(features), self.slopes) @ self.mixing
        return _matern(points, self.centres)[0] @ self.weights + self.means


def fit(features: Floats, targets: Floats, stream: np.random.Generator) -> Process:
    """The most probable parameters, then the posterior mean through at most 2,048 centres."""
    means, spreads = targets.mean(axis=0), targets.std(axis=0)
    varying = spreads > 0
    order = stream.permutation(len(features))
    pieces, centred = _pieces(features[order]), targets[order] - means
    n_used = min(len(order), _BLOCK * _MOST_BLOCKS)
    rows = np.array_split(np.arange(n_used), -(-n_used // _BLOCK)) if varying.any() else []
    blocks = [(pieces[part], centred[part][:, varying] / spreads[varying]) for part in rows]

    n_features = features.shape[1]
    start = np.zeros(n_features * (len(_SLOPES) + n_features) + 2)
    found = optimize.minimize(
        partial(negative_log_posterior, n_features=n_features, blocks=blocks),
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(-5, 5),  # or a line search may overflow
        options={"maxfun": _EVALUATIONS, "ftol": 1e-4},
    )
    slopes, mixing, (signal, noise) = _unpacked(found.x, n_features)
    points = _stretched(pieces, slopes) @ mixing
    centres = points[:_MOST_CENTRES]
    weights = _weights(points, centres, centred, (noise + _LEAST_NOISE) / signal)
    return Process(slopes, mixing, centres, weights, means)


def negative_log_posterior(
    parameters: Floats, n_features: int, blocks: list[tuple[Floats, Floats]]
) -> tuple[float, Floats]:
    """With its gradient. The outputs are far from independent, so they count as one."""
    slopes, mixing, variances = _unpacked(parameters, n_features)
    signal, noise = variances
    value, gradient = parameters @ parameters / 2, parameters.copy()
    for pieces, targets in blocks:
        stretched = _stretched(pieces, slopes)
        points = stretched @ mixing
        kernel, decay = _matern(points, points)
        inverse, half_log_determinant = _inverted(signal * kernel, noise + _LEAST_NOISE)
        solved = inverse @ targets
        value += half_log_determinant + np.vdot(solved, targets) / (2 * targets.shape[1])

        by_covariance = (inverse - solved @ solved.T / targets.shape[1]) / 2
        pull = 2 * signal * by_covariance * decay
        by_points = pull @ points - pull.sum(axis=1, keepdims=True) * points
        by_log_slopes = np.einsum("nf,nfp->fp", by_points @ mixing.T, pieces) * slopes
        by_variances = np.array([np.vdot(by_covariance, kernel), by_covariance.trace()])
        gradient += np.concatenate(
            [
                (by_log_slopes @ _SLOPES.T).ravel(),
                _MIXING * (stretched.T @ by_points).ravel(),
                _VARIANCE_SPREAD * variances * by_variances,
            ]
        )
    return float(value), gradient


def _unpacked(parameters: Floats, n_features: int) -> tuple[Floats, Floats, Floats]:
    slopes, mixing, variances = np.split(parameters, [n_features * len(_SLOPES), -2])
    return (
        np.exp(_TYPICAL_LOG_SLOPE + slopes.reshape(n_features, -1) @ _SLOPES),
        np.eye(n_features) + _MIXING * mixing.reshape(n_features, n_features),
        np.exp(_TYPICAL_LOG_VARIANCES + _VARIANCE_SPREAD * variances),
    )


def _pieces(features: Floats) -> Floats:
    """How much of each piece of the range lies below the value, [row, feature, piece]."""
    return np.clip(features[..., None] - _KNOTS[:-1], 0, np.diff(_KNOTS))


def _stretched(pieces: Floats, slopes: Floats) -> Floats:
    return np.einsum("nfp,fp->nf", pieces, slopes)


def _matern(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """(1 + r) exp(-r) and exp(-r). In place, since this is most of a prediction's time."""
    left = np.column_stack([first, (first**2).sum(axis=1), np.ones(len(first))])
    right = np.column_stack([-2 * second, np.ones(len(second)), (second**2).sum(axis=1)])
    kernel = left @ right.T
    np.sqrt(np.abs(kernel, out=kernel), out=kernel)
    decay = np.negative(kernel)
    np.exp(decay, out=decay)
    kernel += 1
    kernel *= decay
    return kernel, decay


def _cholesky(matrix: Floats, diagonal: float) -> Floats:
    matrix.flat[:: len(matrix) + 1] += diagonal
    return np.asarray(np.linalg.cholesky(matrix), float)


def _inverted(matrix: Floats, diagonal: float) -> tuple[Floats, float]:
    factor = _cholesky(matrix, diagonal)
    half, _ = linalg.lapack.dtrtri(factor.T)
    return half @ half.T, np.log(factor.diagonal()).sum()


def _weights(points: Floats, centres: Floats, targets: Floats, noise: float) -> Floats:
    kernel = _matern(centres, centres)[0]
    if len(points) == len(centres):
        return linalg.cho_solve((_cholesky(kernel, noise), True), targets)
    # Ridge regression of all points on the centres' whitened kernels.
    whitening = linalg.lapack.dtrtri(_cholesky(kernel, 1e-8).T)[0]
    gram, moments = np.zeros_like(kernel), np.zeros((len(centres), targets.shape[1]))
    for start in range(0, len(points), len(centres)):
        rows = slice(start, start + len(centres))
        whitened = _matern(points[rows], centres)[0] @ whitening
        gram += whitened.T @ whitened
        moments += whitened.T @ targets[rows]
    return whitening @ linalg.cho_solve((_cholesky(gram, noise), True), moments)
