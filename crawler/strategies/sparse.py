"""Sparse matrices and ridge regression on NumPy. SciPy would add half to the install for these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

RIDGE_ROUNDS, RIDGE_TOLERANCE = 20, 1e-6


@dataclass(frozen=True)
class Matrix:
    """Entry n is at `rows[n], columns[n]`. Entries at one place add up."""

    shape: tuple[int, int]
    rows: Indices
    columns: Indices
    values: Floats | None = None
    """None if all are 1."""

    @classmethod
    def of_lists(cls, links: Sequence[Sequence[int]]) -> Self:
        """A square one, from the columns that are 1 in each row."""
        rows = np.repeat(np.arange(len(links)), [len(row) for row in links])
        columns = np.fromiter((column for row in links for column in row), np.intp)
        return cls((len(links), len(links)), rows, columns)

    @classmethod
    def of_dense(cls, dense: Floats) -> Self:
        rows, columns = np.nonzero(dense)
        return cls((dense.shape[0], dense.shape[1]), rows, columns, dense[rows, columns])

    @classmethod
    def side_by_side(cls, *parts: "Matrix") -> Self:
        starts = np.cumsum([0, *(part.shape[1] for part in parts)]).tolist()
        shape, shifts = (parts[0].shape[0], starts.pop()), zip(parts, starts, strict=True)
        return cls.sum_of(*(cls(shape, p.rows, p.columns + n, p.values) for p, n in shifts))

    @classmethod
    def sum_of(cls, *parts: "Matrix") -> Self:
        return cls(
            parts[0].shape,
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.entries for part in parts]),
        )

    @property
    def entries(self) -> Floats:
        return np.ones(len(self.rows)) if self.values is None else self.values

    @property
    def T(self) -> "Matrix":
        return Matrix((self.shape[1], self.shape[0]), self.columns, self.rows, self.values)

    def __matmul__(self, vector: NDArray[Any]) -> Floats:
        terms = vector.astype(np.float64, copy=False)[self.columns]
        if self.values is not None:
            terms *= self.values
        sums = np.zeros(self.shape[0])
        np.add.at(sums, self.rows, terms)
        return sums

    def merged(self) -> "Matrix":
        """With one entry for each place."""
        places, merged = np.unique(self.rows * self.shape[1] + self.columns, return_inverse=True)
        values = np.bincount(merged, self.entries, len(places)).astype(np.float64)
        return Matrix(self.shape, places // self.shape[1], places % self.shape[1], values)

    def take_rows(self, wanted: Indices) -> "Matrix":
        """A row may be wanted many times. -1 gives an empty one."""
        is_wanted = np.zeros(self.shape[0] + 1, bool)
        is_wanted[wanted] = True
        kept = np.flatnonzero(is_wanted[self.rows])
        kept = kept[np.argsort(self.rows[kept], kind="stable")]
        in_row = np.bincount(self.rows[kept], minlength=self.shape[0] + 1)
        counts, ends = in_row[wanted], np.cumsum(in_row)[wanted]
        # A row's entries lie together in `kept`, and are shifted as a block to their new place.
        taken = kept[np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts)]
        rows = np.repeat(np.arange(len(wanted)), counts)
        return Matrix((len(wanted), self.shape[1]), rows, self.columns[taken], self.entries[taken])


def ridge(matrix: Matrix, targets: Floats, damping: float) -> Floats:
    """The x with the least |matrix @ x - targets|² + |damping * x|², or RIDGE_ROUNDS steps to it.

    This is LSQR, in the letters and with the stopping rules of Paige and Saunders (1982).
    """
    x = np.zeros(matrix.shape[1])
    u, beta = _unit(targets)
    v, alpha = _unit(matrix.T @ u)
    if not alpha:
        return x
    w, rho_bar, phi_bar, target_norm = v, alpha, beta, beta
    matrix_norm = damped_residual = 0.0
    for _ in range(RIDGE_ROUNDS):
        u, beta = _unit(matrix @ v - alpha * u)
        matrix_norm = math.hypot(matrix_norm, alpha, beta, damping)
        v, alpha = _unit(matrix.T @ u - beta * v)

        # One rotation takes out the damping, and another what lies below the diagonal.
        rho_damped = math.hypot(rho_bar, damping)
        damped_residual = math.hypot(damped_residual, phi_bar * damping / rho_damped)
        phi_bar *= rho_bar / rho_damped
        rho = math.hypot(rho_damped, beta)
        cos, sin = rho_damped / rho, beta / rho
        x += cos * phi_bar / rho * w
        w = v - sin * alpha / rho * w
        rho_bar, phi_bar = -cos * alpha, sin * phi_bar

        residual = math.hypot(phi_bar, damped_residual)
        is_exact = residual <= RIDGE_TOLERANCE * (target_norm + matrix_norm * _length(x))
        if is_exact or abs(phi_bar * alpha * cos) <= RIDGE_TOLERANCE * matrix_norm * residual:
            break
    return x


def _length(vector: Floats) -> float:
    return float(np.linalg.norm(vector))


def _unit(vector: Floats) -> tuple[Floats, float]:
    """Its direction and its length."""
    length = _length(vector)
    return vector / (length or 1), length
