"""Names for the kinds of array that stages exchange."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Image: TypeAlias = NDArray[Any]  # (rows, columns) grey or (rows, columns, 3) BGR, 0-255
Box: TypeAlias = NDArray[Any]  # (..., 4): left, top, width, height
Landmarks: TypeAlias = NDArray[Any]  # (5, 2): eyes, nose, mouth corners; each pair left to right
Warp: TypeAlias = NDArray[Any]  # (2, 3) affine map from source pixels to a crop's pixels


def unit(vectors: Array) -> Array:
    """Scale the last axis to length 1. A zero vector stays zero."""
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
