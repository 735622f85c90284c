"""What the matchers are given."""

from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from halfseen_workers.arrays import Array, Box, Image, Landmarks
from halfseen_workers.geometry import TEMPLATE
from halfseen_workers.views import SHOWN, View

# The canonical 112 px face, with more rows for the chin that MODEST's crop includes.
CROP_SIZE = (112, 132)


class Work(IntFlag):
    """What an identity worker does with a face. A photo gets all of it; a track's looks share it out."""

    MODEST = 1
    PLAIN = 2  # embed it as it is
    RETOUCHED = 4  # embed it retouched, in a mirror
    FILLED = 8  # embed it with its hidden parts filled in, if it has any
    ALL = MODEST | PLAIN | RETOUCHED | FILLED


@dataclass(frozen=True)
class Face:
    """One aligned, judged view of a face."""

    pixels: Image  # BGR, of CROP_SIZE
    landmarks: Landmarks  # in the frame or photo
    visible: Array  # (GRID, GRID), 0 to 1: not covered, cut off or burnt out
    view: View
    quality: float  # 0 to 1: resolution, sharpness, contrast and pose together
    partial: bool  # hidden, turned away, or lost by the detector
    box: Box  # in the frame or photo
    work: int = Work.ALL


@dataclass(frozen=True)
class AverageFace:
    """The mean of the training crops. It fills hidden parts, and shows what an embedder gives every face in common."""

    pixels: Image

    def as_face(self) -> Face:
        """For a matcher to warm up on: its first face costs several times as much as the next."""
        return Face(self.pixels, TEMPLATE, SHOWN[View.WHOLE], View.WHOLE, 1.0, False, np.array([0, 0, *CROP_SIZE]))
