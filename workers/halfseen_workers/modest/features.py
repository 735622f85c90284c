"""Section 2.2: Gabor magnitudes, LBP, LPQ and intensities.

Each describes the left half of a stack of crops (n, HEIGHT, WIDTH) on a grid of cells, as
(n, rows, columns, values). A face's right half is described as the left half of its mirror image.
"""

from collections.abc import Callable

import numpy as np

from halfseen_workers.arrays import Array
from halfseen_workers.modest.preprocess import HEIGHT, WIDTH

HALF = WIDTH // 2
GABOR_SCALES, GABOR_ORIENTATIONS, GABOR_SIGMA = 5, 8, np.pi
GABOR_STEP = 4  # pixels between samples; a cell is the mean of 2 x 2 samples
LBP_RADIUS, LBP_CELL = 2, (8, 8)
LPQ_RADIUS, LPQ_CELL = 3, (12, 20)


def _filter_matrix(taps: Array, positions: Array, length: int) -> Array:
    """Rows that apply a 1-D filter at each position of a line whose ends are reflected."""
    radius = len(taps) // 2
    source = np.pad(np.arange(length), radius, mode="symmetric")
    matrix = np.zeros((len(positions), length), np.complex64)
    np.add.at(matrix, (np.arange(len(positions))[:, None], source[positions[:, None] + np.arange(len(taps))]), taps)
    return matrix


def gabor_wave_vectors() -> Array:
    """(filters, 2): radians per pixel, across and down."""
    lengths = np.pi / 2 / np.sqrt(2) ** np.arange(GABOR_SCALES)
    waves = (lengths[:, None] * np.exp(1j * np.pi * np.arange(GABOR_ORIENTATIONS) / GABOR_ORIENTATIONS)).ravel()
    return np.column_stack([waves.real, waves.imag])


def _gabor_matrices(axis: int, extent: int, length: int) -> Array:
    """A Gabor kernel is separable, so sampling its response takes one matrix on each side of the image."""
    matrices = []
    for wave in gabor_wave_vectors():
        spread = GABOR_SIGMA / np.hypot(*wave)
        offsets = np.arange(-round(3 * spread), round(3 * spread) + 1)
        envelope = np.exp(-0.5 * (offsets / spread) ** 2)
        taps = envelope / envelope.sum() * np.exp(1j * wave[axis] * offsets)
        matrices.append(_filter_matrix(taps, np.arange(GABOR_STEP // 2, extent, GABOR_STEP), length))
    return np.array(matrices)


_GABOR_ACROSS, _GABOR_DOWN = _gabor_matrices(0, HALF, WIDTH), _gabor_matrices(1, HEIGHT, HEIGHT)
_GABOR_ACROSS = np.ascontiguousarray(_GABOR_ACROSS.reshape(-1, WIDTH).T).view(np.float32)


def gabor_magnitudes(images: Array) -> Array:
    """(n, filters, HEIGHT / GABOR_STEP, HALF / GABOR_STEP)"""
    across = (images.reshape(-1, WIDTH) @ _GABOR_ACROSS).view(np.complex64)
    across = across.reshape(len(images), HEIGHT, len(_GABOR_DOWN), -1).transpose(2, 1, 0, 3)
    responses = _GABOR_DOWN @ across.reshape(len(_GABOR_DOWN), HEIGHT, -1)
    magnitudes: Array = np.abs(responses).reshape(*responses.shape[:2], len(images), -1)
    return magnitudes.transpose(2, 0, 1, 3)


def _pool(values: Array) -> Array:
    """The sums of 2 x 2 blocks of the last two axes."""
    rows = values[..., ::2, :] + values[..., 1::2, :]
    pooled: Array = rows[..., ::2] + rows[..., 1::2]
    return pooled


def gabor(images: Array) -> Array:
    cells = _pool(gabor_magnitudes(images)).transpose(0, 2, 3, 1)
    # Each cell is scaled by its own contrast, so that a shadow or an occluder stays a local matter.
    scaled: Array = np.sqrt(cells / (cells.mean(-1, keepdims=True) + 0.02))
    return scaled


def _histograms(codes: Array, bins: int, cell: tuple[int, int]) -> Array:
    """Square roots of counts: Euclidean distance between them is the Hellinger distance."""
    rows, columns = HEIGHT // cell[0], HALF // cell[1]
    cells = np.arange(HEIGHT)[:, None] // cell[0] * columns + np.arange(HALF) // cell[1]
    slots = (np.arange(len(codes))[:, None, None] * rows * columns + cells) * bins + codes
    counts = np.bincount(slots.ravel(), minlength=len(codes) * rows * columns * bins)
    return np.sqrt(counts.astype(np.float32)).reshape(len(codes), rows, columns, bins)


def _uniform_patterns() -> Array:
    """Each 8-bit code with at most two changes around the circle has a bin; the others share the last."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    uniform = (bits != np.roll(bits, 1, axis=1)).sum(1) <= 2
    return np.array(np.where(uniform, np.cumsum(uniform) - 1, uniform.sum()), np.uint8)


_UNIFORM = _uniform_patterns()
_RING = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def lbp_codes(images: Array) -> Array:
    padded = np.pad(images, ((0, 0), (LBP_RADIUS,) * 2, (LBP_RADIUS, 0)), mode="symmetric")
    codes = np.zeros((len(images), HEIGHT, HALF), np.uint8)
    for bit, (down, across) in enumerate(_RING):
        top, left = LBP_RADIUS * (1 + down), LBP_RADIUS * (1 + across)
        brighter = padded[:, top : top + HEIGHT, left : left + HALF] >= images[..., :HALF]
        codes += brighter.view(np.uint8) * np.uint8(1 << bit)
    return codes


def lbp(images: Array) -> Array:
    return _histograms(_UNIFORM[lbp_codes(images)], int(_UNIFORM.max()) + 1, LBP_CELL)


def _fourier_matrix(frequency: int, extent: int, length: int) -> Array:
    offsets = np.arange(-LPQ_RADIUS, LPQ_RADIUS + 1)
    return _filter_matrix(np.exp(-2j * np.pi * frequency * offsets / len(offsets)), np.arange(extent), length)


def _real_parts(extent: int, length: int) -> Array:
    """The flat window, the cosine and the sine, stacked."""
    flat, wave = (_fourier_matrix(frequency, extent, length) for frequency in (0, 1))
    return np.concatenate([flat.real, wave.real, wave.imag])


_LPQ_ACROSS, _LPQ_DOWN = _real_parts(HALF, WIDTH).T.copy(), _real_parts(HEIGHT, HEIGHT)


def lpq_codes(images: Array) -> Array:
    """The signs of the local Fourier transform at the frequencies (1, 0), (0, 1), (1, 1) and (1, -1)."""
    products = (_LPQ_DOWN @ (images @ _LPQ_ACROSS)).reshape(len(images), 3, HEIGHT, 3, HALF)
    (_, flat_cos, flat_sin), (cos_flat, cos_cos, cos_sin), (sin_flat, sin_cos, sin_sin) = products.transpose(
        1, 3, 0, 2, 4
    )
    parts = (
        flat_cos,
        flat_sin,
        cos_flat,
        sin_flat,
        cos_cos - sin_sin,
        cos_sin + sin_cos,
        cos_cos + sin_sin,
        cos_sin - sin_cos,
    )
    codes = np.zeros((len(images), HEIGHT, HALF), np.uint8)
    for bit, part in enumerate(parts):
        codes += (part > 0).view(np.uint8) * np.uint8(1 << bit)
    return codes


def lpq(images: Array) -> Array:
    return _histograms(lpq_codes(images), 256, LPQ_CELL)


def intensities(images: Array) -> Array:
    return _pool(images[..., :HALF])[..., None]


FEATURES: dict[str, Callable[[Array], Array]] = {"gabor": gabor, "lbp": lbp, "lpq": lpq, "intensity": intensities}
CHANNELS = [f"{feature}_{image}" for feature in FEATURES for image in ("grey", "retina")]


def describe(images: Array) -> list[Array]:
    """From one face's Y and P to its eight channels, each (2 halves, rows, columns, values)."""
    halves = np.stack([images, images[..., ::-1]], axis=1).reshape(4, HEIGHT, WIDTH)
    return [channel for feature in FEATURES.values() for channel in np.split(feature(halves), 2)]
