"""Model-labelled faces: a teacher detector's boxes and landmarks, averaged over sizes and mirrors."""

from dataclasses import dataclass

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Box, Image
from halfseen_workers.detection.detector import Detector
from halfseen_workers.geometry import MIRRORED_LANDMARKS, overlap

VIEW_SIDES = (160, 224, 288)
SURE_SCORE = 0.7


@dataclass(frozen=True)
class LabelledPhoto:
    """Largest face first. A face that is not `sure` is neither taught nor punished."""

    grey: Image
    boxes: Box
    landmarks: Array
    sure: Array


def _view(teacher: Detector, photo: Image, side: int, mirrored: bool) -> tuple[Box, Array, Array]:
    zoom = side / max(photo.shape[:2])
    seen = cv2.resize(photo[:, ::-1] if mirrored else photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    found = teacher.detect(cv2.copyMakeBorder(seen, 32, 32, 32, 32, cv2.BORDER_CONSTANT), threshold=0.3)
    boxes = (found.boxes - [32, 32, 0, 0]) / zoom
    landmarks = (found.landmarks - 32) / zoom
    if mirrored:
        boxes[:, 0] = photo.shape[1] - boxes[:, 0] - boxes[:, 2]
        landmarks = landmarks[:, MIRRORED_LANDMARKS] * [-1, 1] + [photo.shape[1], 0]
    return boxes - [0.5, 0.5, 0, 0], landmarks - 0.5, found.scores


def label(teacher: Detector, photo: Image) -> LabelledPhoto | None:
    views = [_view(teacher, photo, side, mirrored) for side in VIEW_SIDES for mirrored in (False, True)]
    boxes, landmarks, scores = (np.concatenate(part) for part in zip(*views, strict=True))
    if not len(boxes):
        return None
    leaders = np.array(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, 0.3))
    votes = (overlap(boxes[leaders], boxes) > 0.5) * scores
    sure = votes.sum(1) / len(views) > SURE_SCORE
    votes /= votes.sum(1, keepdims=True)
    boxes, landmarks = votes @ boxes, np.tensordot(votes, landmarks, 1)
    order = np.argsort(-boxes[:, 3] * sure)
    grey = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
    return LabelledPhoto(grey, boxes[order], landmarks[order], sure[order]) if sure.any() else None
