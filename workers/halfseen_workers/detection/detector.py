"""Face detectors of YuNet's form: YuNet itself, and `builtin`."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Box, Image
from halfseen_workers.errors import InputError
from halfseen_workers.runtime import Network

STRIDES = (8, 16, 32)
SAME_FACE_OVERLAP = 0.3


@dataclass(frozen=True)
class Detections:
    boxes: Box  # (n, 4)
    landmarks: Array  # (n, 5, 2)
    scores: Array  # (n,)
    visible: Array  # (n, 5): the chance that each landmark shows; 1 from a detector that does not say


class Detector:
    def __init__(self, path: Path) -> None:
        self.network = Network(path, any_size=True)
        needed = {f"{part}_{stride}" for part in ("cls", "bbox", "kps") for stride in STRIDES}
        if not needed <= set(self.network.outputs):
            raise InputError(f"{path}: not a face detector of YuNet's form (it has no output cls_8, bbox_8 or kps_8)")
        self.wants_colour = self.network.input_shape[1] == 3

    def detect(self, image: Image, threshold: float = 0.5) -> Detections:
        """Find faces in a BGR image, or a grey one if the detector does not want colour."""
        if image.ndim == 3 and not self.wants_colour:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        height, width = image.shape[:2]
        planes = cv2.split(image)
        padded = np.zeros((1, len(planes), height + -height % STRIDES[-1], width + -width % STRIDES[-1]), np.float32)
        for channel, plane in zip(padded[0], planes, strict=True):
            channel[:height, :width] = plane
        outputs = self.network.run(padded)
        rows = np.concatenate([_decode(outputs, stride, padded.shape[3], threshold) for stride in STRIDES])
        rows = rows[list(cv2.dnn.NMSBoxes(rows[:, 1:5].tolist(), rows[:, 0].tolist(), 0, SAME_FACE_OVERLAP))]
        return Detections(rows[:, 1:5], rows[:, 5:15].reshape(-1, 5, 2), rows[:, 0], rows[:, 15:])


def _decode(outputs: dict[str, Array], stride: int, width: int, threshold: float) -> Array:
    """One row a cell that passes: score, box, landmarks, their visibility."""
    scores = outputs[f"cls_{stride}"][0, :, 0]
    if f"obj_{stride}" in outputs:
        scores = np.sqrt(scores * outputs[f"obj_{stride}"][0, :, 0])
    passed = np.flatnonzero(scores > threshold)
    rows = np.ones((len(passed), 20))
    if len(passed):
        cells = np.column_stack(np.divmod(passed, width // stride)[::-1])
        box = outputs[f"bbox_{stride}"][0, passed]
        rows[:, 0] = scores[passed]
        rows[:, 3:5] = np.exp(box[:, 2:]) * stride
        rows[:, 1:3] = (box[:, :2] + cells) * stride - rows[:, 3:5] / 2
        rows[:, 5:15] = (outputs[f"kps_{stride}"][0, passed] + np.tile(cells, 5)) * stride
        if f"vis_{stride}" in outputs:
            rows[:, 15:] = outputs[f"vis_{stride}"][0, passed]
    return rows
