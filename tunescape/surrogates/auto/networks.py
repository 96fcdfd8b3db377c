"""Small neural networks, trained side by side, for outputs from 0 to 1.

Their sigmoid outputs level off as scores do at a floor or a ceiling, which a Gaussian process
cannot. A penalty on each input's weights drops the hyperparameters that do not matter.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tunescape.landscapes.arrays import Floats

Array = NDArray[np.floating]

_N_NETWORKS = 10
_N_VIEWS = 3
# For 200 examples. With more, networks are wider, train longer and more gently, and are held less.
_REFERENCE_SIZE = 200
_WIDTH, _STEPS, _BATCH, _RATE = 24, 500, 64, 0.1
_SPARSITY, _DECAY = 3e-3, 8e-5


@dataclass(frozen=True, eq=False)
class Networks:
    centre: Floats  # of the inputs
    weights: list[Array]  # for each layer, [network, input, output]
    biases: list[Array]  # for each layer, [network, 1, output]

    def __call__(self, features: Floats) -> Array:
        layers, _ = _forward(self.weights, self.biases, _views(features) - self.centre)
        return layers[-1].mean(axis=0)

    def first_outputs(self, count: int) -> "Networks":
        weights = [*self.weights[:-1], self.weights[-1][..., :count]]
        return Networks(self.centre, weights, [*self.biases[:-1], self.biases[-1][..., :count]])


def fit(
    features: Floats, targets: Floats, importance: Floats, stream: np.random.Generator
) -> Networks:
    """Adam on the cross-entropy, in which each output counts by its `importance`."""
    size = max(len(features) / _REFERENCE_SIZE, 1)
    width, batch = 8 * round(_WIDTH / 8 * size**0.2), round(_BATCH * size**0.3)
    n_steps, restraint = round(_STEPS * size**0.5), _REFERENCE_SIZE / len(features)
    views, means = _views(features), targets.mean(axis=0).clip(1e-3, 1 - 1e-3)
    centre = views.mean(axis=0)
    inputs, wanted = (views - centre).astype(np.float32), targets.astype(np.float32)
    emphasis = importance / importance.sum() / (means * (1 - means)) / batch * 0.6

    sizes = [inputs.shape[1], width, width, targets.shape[1]]
    parameters, weights, biases = _zeros(sizes)
    gradient, by_weights, by_biases = _zeros(sizes)
    for layer in weights:
        layer[:] = stream.normal(0, 0.5 / math.sqrt(layer.shape[1]), layer.shape)
    biases[0][:] = stream.normal(0, 0.3, biases[0].shape)
    biases[-1][:] = np.log(means / (1 - means))

    mean, square = np.zeros_like(parameters), np.zeros_like(parameters)
    emphasis, ones = emphasis.astype(np.float32), np.ones((1, batch), np.float32)
    for step, rows in enumerate(_batches(len(inputs), batch, n_steps, stream), start=1):
        layers, gates = _forward(weights, biases, inputs.take(rows, axis=0))
        error = (layers[-1] - wanted.take(rows, axis=0)) * emphasis
        for index in reversed(range(len(weights))):
            np.matmul(layers[index].mT, error, out=by_weights[index])
            np.matmul(ones, error, out=by_biases[index])
            if index:
                by_weights[index] += _DECAY * restraint * weights[index]
                gate = gates[index - 1]
                error = error @ weights[index].mT * (gate + 2 * layers[index] * (1 - gate))
        by_weights[0] += _SPARSITY * restraint * _sparsity_gradient(weights[0])

        mean += 0.1 * (gradient - mean)
        square += 0.03 * (gradient**2 - square)
        rate = _RATE / size**0.4 * min(1, 1.4 * (1 - step / n_steps) + 0.02)
        unbiased = math.sqrt(1 - 0.97**step) / (1 - 0.9**step)
        parameters -= rate * unbiased * mean / (np.sqrt(square) + 1e-6)
        parameters += 1e-12  # unused weights would shrink to subnormal numbers, which are slow
    return Networks(centre, *([a.astype(float) for a in part] for part in (weights, biases)))


def _views(features: Floats) -> Floats:
    """Each feature, and its nearness to either end of the range, where scores change fastest."""
    ends = 1.5 * np.exp(-6 * features), 1.5 * np.exp(6 * features - 6)
    return np.stack([2 * features, *ends], axis=-1).reshape(len(features), -1)


def _forward(
    weights: list[Array], biases: list[Array], inputs: Array
) -> tuple[list[Array], list[Array]]:
    """Every layer's values, from the inputs to the outputs, and the hidden layers' gates.

    A hidden unit is x * gate, where the gate is sigmoid(2x).
    """
    layers = [inputs]
    gates: list[Array] = []
    for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
        total = layers[-1] @ weight
        total += bias
        gates.append(_gate(total))
        total *= gates[-1]
        layers.append(total)
    return [*layers, _gate(0.5 * (layers[-1] @ weights[-1] + biases[-1]))], gates


def _gate(values: Array) -> Array:
    gate = np.tanh(values)
    gate += 1
    gate *= 0.5
    return gate


def _sparsity_gradient(first_layer: Array) -> Array:
    """Of the sum of norms: of each view's weights, and of each feature's."""
    squares = np.einsum("nih,nih->ni", first_layer, first_layer) + 1e-4
    by_feature = squares.reshape(_N_NETWORKS, -1, _N_VIEWS).sum(axis=2).repeat(_N_VIEWS, axis=1)
    return (1 / np.sqrt(squares) + 1 / np.sqrt(by_feature))[..., None] * first_layer


def _zeros(sizes: list[int]) -> tuple[Array, list[Array], list[Array]]:
    """One flat array for Adam, with the layers' weights and biases as views of it."""
    shapes = [(_N_NETWORKS, n, after) for before, after in pairwise(sizes) for n in (before, 1)]
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    flat = np.zeros(ends[-1], np.float32)
    parts = [part.reshape(s) for part, s in zip(np.split(flat, ends[:-1]), shapes, strict=True)]
    return flat, parts[::2], parts[1::2]


def _batches(n_rows: int, size: int, count: int, stream: np.random.Generator) -> NDArray[np.intp]:
    """[step, network, row]. Each network goes through the examples in orders of its own."""
    epochs = np.tile(np.arange(n_rows), (_N_NETWORKS, count * size // n_rows + 1, 1))
    rows = stream.permuted(epochs, axis=-1).reshape(_N_NETWORKS, -1)[:, : count * size]
    return rows.reshape(_N_NETWORKS, count, size).swapaxes(0, 1)
