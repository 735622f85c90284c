"""Section 2.1: the eye-based crop, in grey (Y) and retina-normalised (P)."""

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Image
from halfseen_workers.geometry import TEMPLATE, similarity

ABOVE, BELOW, BESIDE = 0.9, 2.2, 1.3  # k1, k2 and k3 = k4, in eye distances from between the eyes
WIDTH, HEIGHT = 80, 96
_EYE_DISTANCE = WIDTH / (2 * BESIDE)
_EYES = np.array([[-0.5, 0], [0.5, 0]]) * _EYE_DISTANCE + [(WIDTH - 1) / 2, HEIGHT * ABOVE / (ABOVE + BELOW)]
# The eyes are those of the five-point fit, which stay put when one is hidden or the head turns.
CROP_WARP = similarity(TEMPLATE[:2], _EYES)


def crop(pixels: Image) -> Array:
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.warpAffine(grey, CROP_WARP, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)


def retina(grey: Array) -> Array:
    """Vu and Caplier's model: two adaptive compressions, a difference of Gaussians, and truncation."""
    image = grey + 1
    for sigma in (1, 3):
        adaptation = cv2.GaussianBlur(image, (0, 0), sigma) + image.mean() / 2
        image = (image.max() + adaptation) * image / (image + adaptation)
    bipolar = cv2.GaussianBlur(image, (0, 0), 0.5) - cv2.GaussianBlur(image, (0, 0), 4)
    truncated: Array = np.clip(bipolar / (bipolar.std() + 1e-3), -5, 5)
    return truncated


def grey_and_normalised(pixels: Image) -> Array:
    """(2, HEIGHT, WIDTH): Y, with zero mean and unit variance, and P."""
    grey = crop(pixels)
    return np.stack([(grey - grey.mean()) / (grey.std() + 1), retina(grey)])
