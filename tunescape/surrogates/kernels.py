"""A fitted Gaussian process or SVM as plain arrays, which can be saved without pickle."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tunescape.landscapes.arrays import Floats


@dataclass(frozen=True, eq=False)
class KernelSum:
    kernel: str
    parameters: dict[str, float]
    centres: Floats
    weights: Floats
    offset: float

    @classmethod
    def of_process(cls, process: Any) -> "KernelSum":
        fitted = {"length_scale": float(process.kernel_.length_scale), "nu": process.kernel_.nu}
        return cls("matern", fitted, process.X_train_, process.alpha_, 0.0)

    @classmethod
    def of_svm(cls, svm: Any, inputs: Floats) -> "KernelSum":
        spread = inputs.var() if svm.gamma == "scale" else 1
        gamma = 1 / (inputs.shape[1] * spread)
        fitted = {"gamma": float(gamma), "degree": svm.degree, "coef0": svm.coef0}
        offset = float(svm.intercept_[0])
        return cls(svm.kernel, fitted, svm.support_vectors_, svm.dual_coef_[0], offset)

    def __call__(self, inputs: Floats) -> Floats:
        from sklearn.gaussian_process.kernels import Matern
        from sklearn.metrics import pairwise_kernels

        if not len(self.centres):  # an SVM whose margin holds every score
            return np.full(len(inputs), self.offset)
        if self.kernel == "matern":
            matrix = Matern(**self.parameters)(inputs, self.centres)
        else:
            matrix = pairwise_kernels(
                inputs, self.centres, self.kernel, filter_params=True, **self.parameters
            )
        return matrix @ self.weights + self.offset
