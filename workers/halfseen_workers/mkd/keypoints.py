"""Section 2.1, CanAff: Canny edge points, each with a LoG scale and an affine shape, cut to 40 x 40."""

from dataclasses import dataclass

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Image

PATCH = 40
CANNY_SIGMAS = (1.0, 2.0)
CANNY_LOW, CANNY_HIGH = 0.25, 0.6  # of the gradient, as a share of its mean over the image
LEAST_GRADIENT = 0.5  # that mean is taken to be at least this, in grey levels a pixel at sigma 1
LOG_SIGMAS = 2.0 * np.sqrt(2) ** np.arange(5)
REFERENCE_RADIUS, SCALE_POWER = 12.0, 0.3  # a region's half side at the middle scale, and how it grows
SHAPE_ROUNDS = 3
MOST_ELONGATION = 1.3  # on an edge the iteration would stretch a region without end


@dataclass(frozen=True)
class Keypoints:
    positions: Array  # (n, 2): x, y
    shapes: Array  # (n, 2, 2): takes the unit circle to the region's ellipse (the paper's M to the power -1/2)


def _gradients(smooth: Array) -> tuple[Array, Array]:
    return cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8)


def _edge_strength(grey: Array) -> Array:
    """At each pixel that is a Canny edge at any scale, its strongest normalised gradient; else zero."""
    strength = np.zeros_like(grey)
    for sigma in CANNY_SIGMAS:
        across, down = _gradients(cv2.GaussianBlur(grey, (0, 0), sigma))
        magnitude = cv2.magnitude(across, down)
        typical = max(float(magnitude.mean()), LEAST_GRADIENT / sigma)
        dx, dy = (np.clip(part * (100 / typical), -2e4, 2e4).astype(np.int16) for part in (across, down))
        edges = cv2.Canny(dx, dy, 100 * CANNY_LOW, 100 * CANNY_HIGH, L2gradient=True)
        np.maximum(strength, np.where(edges > 0, magnitude * sigma, 0), out=strength)
    return strength


def _spread_out(strength: Array, spacing: int, most: int) -> tuple[Array, Array]:
    """The strongest point of each `spacing` square; of those, the strongest `most`."""
    rows, columns = np.nonzero(strength)
    order = np.argsort(-strength[rows, columns], kind="stable")
    squares = (rows // spacing * strength.shape[1] + columns // spacing)[order]
    chosen = order[np.sort(np.unique(squares, return_index=True)[1])[:most]]
    return rows[chosen], columns[chosen]


def characteristic_scales(grey: Array, rows: Array, columns: Array) -> Array:
    """Where the scale-normalised Laplacian of Gaussian peaks, to a fraction of a step."""
    responses = np.abs(
        [sigma**2 * cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), sigma), -1)[rows, columns] for sigma in LOG_SIGMAS]
    )
    weights = (responses / (responses.max(0) + 1e-9)) ** 4 + 1e-9
    scales: Array = np.exp(np.log(LOG_SIGMAS) @ weights / weights.sum(0))
    return scales


def detect(image: Image, usable: Array, spacing: int, most: int) -> Keypoints:
    """Keypoints of a grey image, at pixels where `usable` is true."""
    grey = image.astype(np.float32)
    rows, columns = _spread_out(_edge_strength(grey) * usable, spacing, most)
    radii = REFERENCE_RADIUS * (characteristic_scales(grey, rows, columns) / np.median(LOG_SIGMAS)) ** SCALE_POWER
    positions = np.column_stack([columns, rows]).astype(np.float32)
    across, down = _gradients(cv2.GaussianBlur(grey, (0, 0), 1.5))
    return Keypoints(positions, adapt_shapes(across, down, positions, radii, MOST_ELONGATION, SHAPE_ROUNDS))


def adapt_shapes(across: Array, down: Array, positions: Array, radii: Array, most: float, rounds: int) -> Array:
    """Reshape each region, keeping its area, until the gradients within it have no main direction."""
    products, steps = cv2.merge([across * across, across * down, down * down]), np.linspace(-1, 1, 11, dtype=np.float32)
    window = np.outer(np.exp(-2 * steps**2), np.exp(-2 * steps**2)).ravel()
    scales = radii.astype(np.float32)[:, None, None]
    shapes = scales * np.eye(2, dtype=np.float32)
    for _ in range(rounds if len(positions) else 0):
        samples = cv2.remap(products, *_grids(Keypoints(positions, shapes), steps), cv2.INTER_NEAREST)
        xx, xy, yy = (window @ samples + [1e-6, 0, 1e-6]).T  # the second moment matrix
        # The shape is that matrix to the power -1/2, with its elongation softly limited. It turns nothing.
        middle, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy) + 1e-12
        wanted = 0.5 * np.log((middle + gap) / np.maximum(middle - gap, 1e-9))
        stretch = 0.5 * np.log(most) * np.tanh(wanted / (np.log(most) + 1e-9))
        size, tilt = np.cosh(stretch), np.sinh(stretch) / gap
        entries = [size - tilt * (xx - yy) / 2, -tilt * xy, -tilt * xy, size + tilt * (xx - yy) / 2]
        shapes = scales * np.array(entries, np.float32).T.reshape(-1, 2, 2)
    return shapes


def _grids(keypoints: Keypoints, steps: Array) -> tuple[Array, Array]:
    """x and y, each (n, steps squared), of a square grid laid over each region."""
    square = np.stack([*np.meshgrid(steps, steps), np.ones((len(steps),) * 2, np.float32)]).reshape(3, -1)
    warps = np.concatenate([keypoints.shapes, keypoints.positions[..., None]], axis=2)
    return warps[:, 0] @ square, warps[:, 1] @ square


def cut_patches(image: Image, keypoints: Keypoints) -> Array:
    """(n, PATCH, PATCH), each stretched so that its mean less and plus 3 deviations are 0 and 1."""
    steps = (np.arange(PATCH, dtype=np.float32) + 0.5) * 2 / PATCH - 1
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 0.7)
    pixels: Array = cv2.remap(smooth, *_grids(keypoints, steps), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    pixels -= pixels.mean(1, keepdims=True)
    pixels /= 6 * np.sqrt(np.einsum("ij,ij->i", pixels, pixels) / PATCH**2 + 1e-4)[:, None]
    pixels += 0.5
    return np.clip(pixels, 0, 1, out=pixels).reshape(-1, PATCH, PATCH)
