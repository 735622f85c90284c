"""Section 2.2: the Gabor Ternary Pattern descriptor of a patch."""

import cv2
import numpy as np

from halfseen_workers.arrays import Array, unit
from halfseen_workers.mkd.keypoints import PATCH

THRESHOLD = 0.03  # t
SQUASH = 20  # a
CELLS, PATTERNS = 4, 81
LENGTH = CELLS * CELLS * PATTERNS
_REACH = 2  # the kernels' envelope is below 0.00002 beyond this


def _odd_kernels() -> Array:
    """Equations 1 and 2 at nu = 0 and sigma = 1, for mu = 0, 2, 4, 6: the imaginary part."""
    y, x = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
    k, angles = np.pi / 2, np.pi * np.arange(4)[:, None, None] / 4
    kernels = k**2 * np.exp(-(k**2) * (x**2 + y**2) / 2) * np.sin(k * (np.cos(angles) * x + np.sin(angles) * y))
    return np.where(np.abs(kernels) < 1e-9, 0, kernels).astype(np.float32)  # OpenCV skips exact zeros


_KERNELS = _odd_kernels()


_CELL_OF = np.arange(PATCH) * CELLS // PATCH
_FIRST_BINS = ((_CELL_OF[:, None] * CELLS + _CELL_OF) * PATTERNS).astype(np.uint16)  # of each pixel's cell
_AT_ONCE = 32  # patches, whose responses then stay in the processor's cache


def _count_patterns(patches: Array) -> Array:
    """Equations 3 and 4, and the histogram in each cell."""
    padded = patches[:, np.arange(-_REACH, PATCH + _REACH).clip(0, PATCH - 1)]
    column = padded.reshape(-1, PATCH)
    patterns = np.zeros(column.shape, np.uint8)
    for kernel in _KERNELS[::-1]:
        # OpenCV correlates, and an odd kernel turned round is its own negative.
        response = cv2.filter2D(column, -1, -kernel, borderType=cv2.BORDER_REPLICATE)
        patterns = 3 * patterns + (response < -THRESHOLD) + 2 * (response > THRESHOLD).view(np.uint8)
    bins = patterns.reshape(padded.shape)[:, _REACH:-_REACH] + _FIRST_BINS
    bins += (LENGTH * np.arange(len(bins), dtype=np.uint16))[:, None, None]
    size = LENGTH * len(bins)
    return cv2.calcHist([bins.reshape(len(bins), -1)], [0], None, [size], [0, size]).reshape(-1, LENGTH)


def describe(patches: Array) -> Array:
    """(n, PATCH, PATCH) to (n, LENGTH) unit vectors."""
    counts = [_count_patterns(patches[first : first + _AT_ONCE]) for first in range(0, len(patches), _AT_ONCE)]
    return unit(np.tanh(SQUASH * unit(np.concatenate(counts))))


def mirrored(descriptors: Array) -> Array:
    """The descriptors of the same patches seen in a mirror, which only reorders the bins."""
    horizontal, falling, vertical, rising = (np.arange(PATTERNS) // 3**i % 3 for i in range(4))
    reflected = (-horizontal % 3) + 3 * rising + 9 * vertical + 27 * falling
    order = np.arange(LENGTH).reshape(CELLS, CELLS, PATTERNS)[:, ::-1, reflected]
    return descriptors[:, order.ravel()]
