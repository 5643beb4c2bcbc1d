"""The leading eigenvectors of XᵀX, without finding the others or forming XᵀX."""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from barkwave.hints import Floats

#: The smallest difference that float32 resolves in a matrix of norm 1.
ROUNDING = 2e-7
#: These flags let the compiler reorder sums, so that it can vectorise them.
REORDER = {"reassoc", "contract", "nsz"}


def leading_eigenvectors(matrices: Floats, count: int) -> Floats:
    """Eigenvectors `(matrices, count, columns)` of XᵀX, largest eigenvalue first.

    Each X in `matrices` `(matrices, rows, columns)` has norm 1, or is zero.
    """
    _, rows, columns = matrices.shape
    return _lanczos(matrices, count, _starts(min(columns, 2 * rows + count), columns))


@lru_cache(maxsize=1)
def _starts(steps: int, columns: int) -> Floats:
    """Fixed vectors in general position, to start and restart the search from."""
    return np.random.default_rng(0).standard_normal((steps, columns), dtype=np.float32)


@njit(cache=True, fastmath=REORDER, error_model="numpy")
def _lanczos(matrices: Floats, count: int, starts: Floats) -> Floats:
    """Golub–Kahan–Lanczos bidiagonalisation, run until the residuals fall to rounding error.

    XV = UB, with V orthonormal and B bidiagonal, so the small tridiagonal BᵀB stands for XᵀX.
    """
    limit, columns = starts.shape
    vectors = np.zeros((len(matrices), count, columns), np.float32)
    basis = np.empty((limit + 1, columns), np.float32)
    left = np.empty(matrices.shape[1], np.float32)
    diagonal, coupling = np.empty(limit), np.empty(limit)
    for index in range(len(matrices)):
        left[:] = 0
        alpha, beta, unseen = 1.0, 0.0, 1.0
        restarted, next_check = False, min(limit, count + 10)
        for step in range(limit):
            if beta == 0:
                restarted = step > 0
                for column in range(columns):
                    basis[step, column] = starts[step, column]
                _orthonormalise(basis, step)
            # `left` is kept unscaled, at length alpha.
            carry = np.float32(beta / alpha if beta else 0.0)
            alpha = _sweep(matrices[index], basis[step], left, carry, basis[step + 1])
            diagonal[step] = alpha**2 + beta**2
            unseen -= diagonal[step]
            _add(basis[step + 1], np.float32(-(alpha**2)), basis[step])
            coupling[step] = _orthonormalise(basis, step + 1)
            if alpha > ROUNDING / 8 and coupling[step] > alpha * ROUNDING / 8:
                beta = coupling[step] / alpha
            else:
                beta = coupling[step] = 0.0
            if step + 1 < next_check:
                continue
            next_check = min(limit, next_check + max(3, next_check // 6))
            values, weights = _tridiagonal_eigh(diagonal[: step + 1], coupling[: step + 1], count)
            # After a restart, small residuals do not rule out a repeated eigenvalue.
            done = not (restarted or beta == 0) or unseen < values[-1] + 10 * ROUNDING
            for k in range(count):
                residual = coupling[step] * abs(weights[k, step])
                done &= residual <= ROUNDING * np.sqrt(max(values[k], ROUNDING**2))
            if done or step + 1 == limit:
                for k in range(count):
                    for j in range(step + 1):
                        _add(vectors[index, k], np.float32(weights[k, j]), basis[j])
                break
    return vectors


@njit(cache=True, fastmath=REORDER)
def _sweep(matrix: Floats, right: Floats, left: Floats, carry: np.float32, out: Floats) -> float:
    """Set left = X right − carry left, and out = Xᵀ left. Returns the length of left."""
    out[:] = 0
    blocked = len(matrix) - len(matrix) % 4
    for row in range(0, blocked, 4):  # Taking four rows at once reads `right` less often.
        r0, r1, r2, r3 = matrix[row], matrix[row + 1], matrix[row + 2], matrix[row + 3]
        a = b = c = d = np.float32(0)
        for i in range(len(right)):
            a += r0[i] * right[i]
            b += r1[i] * right[i]
            c += r2[i] * right[i]
            d += r3[i] * right[i]
        a = left[row] = a - carry * left[row]
        b = left[row + 1] = b - carry * left[row + 1]
        c = left[row + 2] = c - carry * left[row + 2]
        d = left[row + 3] = d - carry * left[row + 3]
        for i in range(len(out)):
            out[i] += a * r0[i] + b * r1[i] + c * r2[i] + d * r3[i]
    for row in range(blocked, len(matrix)):
        left[row] = _dot(matrix[row], right) - carry * left[row]
        _add(out, left[row], matrix[row])
    return np.sqrt(np.float64(_dot(left, left)))


@njit(cache=True, fastmath=REORDER, error_model="numpy")
def _orthonormalise(basis: Floats, row: int) -> float:
    """Make `basis[row]` a unit vector orthogonal to the earlier rows; returns its length before."""
    vector = basis[row]
    after = _dot(vector, vector)
    for _ in range(3):
        before = after
        for earlier in range(row):
            _add(vector, -_dot(vector, basis[earlier]), basis[earlier])
        after = _dot(vector, vector)
        if after >= before / 2:  # Little was removed, so another pass would change nothing.
            break
    length = np.sqrt(np.float64(after))
    scale = np.float32(1 / length if length else 0.0)
    for i in range(len(vector)):
        vector[i] *= scale
    return length


@njit(cache=True, fastmath=REORDER)
def _dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@njit(cache=True, fastmath=REORDER)
def _add(total: Floats, weight: np.float32, vector: Floats) -> None:
    for i in range(len(total)):
        total[i] += weight * vector[i]


@njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _tridiagonal_eigh(
    diagonal: NDArray[np.float64], coupling: NDArray[np.float64], count: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The largest eigenvalues `(count,)` and their vectors `(count, size)`, by shifted QR steps."""
    size = len(diagonal)
    d, e, vectors = diagonal.copy(), coupling.copy(), np.zeros((size, size))
    for i in range(size):
        vectors[i, i] = 1
    for last in range(size - 1, 0, -1):
        for _ in range(50):
            first = last
            while first and abs(e[first - 1]) > 1e-10 * (abs(d[first - 1]) + abs(d[first])) + 1e-20:
                first -= 1
            if first == last:
                break
            gap, link = (d[last - 1] - d[last]) / 2, e[last - 1] ** 2
            shift = d[last] - link / (gap + np.copysign(np.sqrt(gap**2 + link), gap))  # Wilkinson's
            x, bulge = d[first] - shift, e[first]
            for i in range(first, last):
                length = np.sqrt(x * x + bulge * bulge)
                c, s = (x / length, bulge / length) if length else (1.0, 0.0)
                if i > first:
                    e[i - 1] = length
                mixed = s * (d[i + 1] - d[i]) + 2 * c * e[i]
                d[i] += s * mixed
                d[i + 1] -= s * mixed
                x = e[i] = c * mixed - e[i]
                if i + 1 < last:
                    bulge = s * e[i + 1]
                    e[i + 1] *= c
                for j in range(size):
                    a, b = vectors[i, j], vectors[i + 1, j]
                    vectors[i, j], vectors[i + 1, j] = c * a + s * b, c * b - s * a
    values, leading = np.empty(count), np.empty((count, size))
    for k in range(count):
        largest = np.argmax(d)
        values[k], d[largest] = d[largest], -np.inf
        for j in range(size):
            leading[k, j] = vectors[largest, j]
    return values, leading
