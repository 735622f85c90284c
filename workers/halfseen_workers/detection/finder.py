"""Faces of every size in a picture: the detector proposes, the inspector confirms."""

from pathlib import Path

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Box, Image
from halfseen_workers.detection.detector import Detector
from halfseen_workers.detection.inspector import Inspector, Sighting
from halfseen_workers.detection.quality import align
from halfseen_workers.face import Face
from halfseen_workers.geometry import box_around, overlap
from halfseen_workers.views import share_shown

PROPOSAL_SCORE = 0.35
FACE_CHANCE = 0.5
LEAST_SHOWN = 0.15
LARGEST_FACE = 160  # pixels; larger faces are looked for in a reduced copy
PYRAMID_STEP = 4
SAME_FACE_OVERLAP = 0.35
PHOTO_SIDES = (160, 1600)  # a photo's longer side is brought into this range
PHOTO_MARGIN = 16  # a face that fills the photo needs room around it


class Finder:
    def __init__(self, detector: Path, inspector: Path) -> None:
        self.detector = Detector(detector)
        self.inspector = Inspector(inspector)

    def propose(self, image: Image) -> Box:
        """The detector's boxes, best first. Faces with more of their landmarks in view are better."""
        boxes, ranks, zoom = [], [], 1
        while True:
            found = self.detector.detect(image, PROPOSAL_SCORE)
            boxes.append(found.boxes * zoom)
            ranks.append(found.scores * (1 + found.visible.mean(1)))
            if min(image.shape[:2]) <= LARGEST_FACE:
                return np.concatenate(boxes)[np.argsort(-np.concatenate(ranks), kind="stable")]
            image = cv2.resize(image, None, fx=1 / PYRAMID_STEP, fy=1 / PYRAMID_STEP, interpolation=cv2.INTER_AREA)
            zoom *= PYRAMID_STEP

    def confirm(self, grey: Image, boxes: Box) -> list[Sighting]:
        """One sighting for each box that holds a face not yet sighted."""
        kept: list[Sighting] = []
        for box in boxes:
            if is_new(box, kept):
                sighting = self.inspector.glance(grey, box)
                if is_face(sighting) and is_new(sighting.box, kept):
                    kept.append(sighting)
        return kept

    def in_photo(self, photo: Image) -> list[Face]:
        """Every face in a BGR photo, largest first."""
        grey = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
        zoom = float(np.clip(max(grey.shape), *PHOTO_SIDES)) / max(grey.shape)
        size = np.maximum(np.rint(np.array(grey.shape[::-1]) * zoom), 1).astype(int).tolist()
        seen = cv2.resize(photo, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
        margin = PHOTO_MARGIN
        boxes = self.propose(cv2.copyMakeBorder(seen, margin, margin, margin, margin, cv2.BORDER_CONSTANT))
        glances = self.confirm(grey, (boxes - [margin, margin, 0, 0]) / zoom)
        faces = [align(photo, self.inspector.study(grey, glance)) for glance in glances or self._as_piece(grey)]
        return sorted(faces, key=lambda face: -face.box[3])

    def _as_piece(self, grey: Image) -> list[Sighting]:
        """The detector found nothing: perhaps the photo is a piece of a face larger than itself."""
        size: Array = np.array(grey.shape[::-1])
        guesses = [box_around(size / 2, np.full(2, size.mean() * share)) for share in (1.1, 1.5, 2.0)]
        glance = max((self.inspector.glance(grey, box) for box in guesses), key=lambda seen: seen.face_chance)
        again = self.inspector.glance(grey, glance.box)
        return [again] if is_face(glance) and is_face(again) else []


def is_face(sighting: Sighting) -> bool:
    return sighting.face_chance > FACE_CHANCE and share_shown(sighting.uncovered) > LEAST_SHOWN


def is_new(box: Box, sightings: list[Sighting]) -> bool:
    return not sightings or overlap(box[None], np.array([seen.box for seen in sightings])).max() < SAME_FACE_OVERLAP
