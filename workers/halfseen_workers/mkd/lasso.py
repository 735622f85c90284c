"""Sections 3.2 and 3.3: sparse coding of each descriptor over its own L atoms, and class residuals.

Equation 10 has no exact solution with L atoms in 128 dimensions, so its lasso form is solved:
minimise |y - D x|^2 / 2 + PENALTY |x|_1, over atoms of length 1.
"""

import numba
import numpy as np

from halfseen_workers.arrays import Array

PENALTY = 0.1
TOLERANCE = 2e-3  # the largest step left untaken; finer changes no ranking
MOST_STEPS = 100_000


@numba.njit(cache=True, fastmath=True, inline="always")
def _dot(first: Array, second: Array) -> np.float32:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@numba.njit(cache=True, fastmath=True)
def solve(atoms: Array, descriptor: Array, tolerance: float) -> Array:
    """Greedy coordinate descent on the Gram matrix, of which only the rows of atoms in use are computed."""
    count, penalty = len(atoms), np.float32(PENALTY)
    code, known = np.zeros(count, np.float32), np.zeros(count, np.bool_)
    gram, steps = np.empty((count, count), np.float32), np.empty(count, np.float32)
    correlation = np.empty(count, np.float32)  # of each atom with the residual
    for atom in range(count):
        correlation[atom] = _dot(atoms[atom], descriptor)
    for _ in range(MOST_STEPS):
        for atom in range(count):
            steps[atom] = correlation[atom] - min(max(correlation[atom] + code[atom], -penalty), penalty)
        best, largest = -1, np.float32(tolerance)
        for atom in range(count):
            if abs(steps[atom]) > largest:
                best, largest = atom, abs(steps[atom])
        if best < 0:
            break
        if not known[best]:
            known[best] = True
            for atom in range(count):
                gram[best, atom] = _dot(atoms[atom], atoms[best])
        step = steps[best]
        code[best] += step
        for atom in range(count):
            correlation[atom] -= step * gram[best, atom]
    return code


@numba.njit(cache=True, fastmath=True, nogil=True)
def explained(descriptors: Array, weights: Array, nearest: Array, classes: Array, atoms: Array, count: int) -> Array:
    """For each class, the weighted sum over descriptors of 1 - |y - D_c x_c|^2.

    With weights of 1 / n this is 1 - r_c of equation 11. `nearest` holds each descriptor's atoms, and
    `classes` their classes, of which there are `count`. An atom of class -1 is left out.
    """
    totals = np.zeros(count)
    chosen = np.empty((nearest.shape[1], atoms.shape[1]), np.float32)
    for index in range(len(descriptors)):
        descriptor, kept = descriptors[index], classes[index] >= 0
        ids, owners = nearest[index][kept], classes[index][kept]
        for row in range(len(ids)):
            atom, stored = chosen[row], atoms[ids[row]]
            for i in range(len(atom)):
                atom[i] = stored[i]
            scale = np.float32(1) / np.sqrt(_dot(atom, atom) + np.float32(1e-12))
            for i in range(len(atom)):
                atom[i] *= scale
        code = solve(chosen[: len(ids)], descriptor, TOLERANCE)
        used = np.flatnonzero(code)
        for one in used:  # 1 - |y - D_c x_c|^2 = 2 y.D_c x_c - |D_c x_c|^2
            gain = 2 * _dot(chosen[one], descriptor)
            for other in used:
                if owners[other] == owners[one]:
                    gain -= code[other] * _dot(chosen[one], chosen[other])
            totals[owners[one]] += weights[index] * code[one] * gain
    return totals


@numba.njit(cache=True, fastmath=True, nogil=True)
def correlations(descriptors: Array, rows: Array, atoms: Array) -> Array:
    """Of each descriptor with the atoms in its `rows`, as if they had length 1. A row of -1 comes last."""
    found = np.full(rows.shape, -2, np.float32)
    for index in range(len(rows)):
        for place in range(rows.shape[1]):
            if rows[index, place] >= 0:
                atom, along, length = atoms[rows[index, place]], np.float32(0), np.float32(1e-12)
                for i in range(len(atom)):
                    along += np.float32(atom[i]) * descriptors[index, i]
                    length += np.float32(atom[i]) ** 2
                found[index, place] = along / np.sqrt(length)
    return found


def wake_numba() -> None:
    """Its first call takes half a second, whatever is called."""
    solve(np.eye(1, dtype=np.float32), np.ones(1, np.float32), TOLERANCE)
