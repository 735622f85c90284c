"""Training pictures: labelled heads over clutter, hidden, relit and filmed."""

from dataclasses import dataclass

import cv2
import numpy as np

from halfseen_workers.arrays import Array, Box, Image, Landmarks, Warp
from halfseen_workers.geometry import MIRRORED_LANDMARKS, TEMPLATE, box_around, centre, cut, overlap, transform
from halfseen_workers.training.networks.labels import LabelledPhoto
from halfseen_workers.training.occluders import Random, clouds, fabric, film, occlude, relight

HIDDEN_SHARE = 0.4
_DISC = np.hypot(*np.ogrid[-1:1:64j, -1:1:64j]).astype(np.float32)


@dataclass
class Head:
    box: Box
    landmarks: Landmarks
    sure: bool
    layer: int


class Scene:
    """A grey canvas, the faces on it, and which of them lies on top at each pixel."""

    def __init__(self, side: int, photos: list[LabelledPhoto], rng: Random) -> None:
        self.side, self.photos, self.rng = side, photos, rng
        self.canvas = fabric((side, side), rng.uniform(20, 235), rng)
        self.top_layer = np.zeros((side, side), np.uint8)
        self.layers = 0
        self.heads: list[Head] = []

    def add_clutter(self) -> None:
        """Hard negatives: pieces of photos away from their faces, straight edges, stripes and spots."""
        for _ in range(self.rng.integers(1, 4)):
            self._add_scrap()
        for _ in range(self.rng.integers(12) * (self.rng.random() < 0.6)):
            self._add_shape()

    def add_head(self, middle: Array, height: float, *, faceless: bool = False) -> Head | None:
        """Paste one photo so that its main face is `height` pixels high. Returns that face."""
        photo = self.photos[self.rng.integers(len(self.photos))]
        warp = self._pose(centre(photo.boxes[0]), middle, height / photo.boxes[0, 3])
        reach = height * (self.rng.uniform(0.75, 1.4) if self.rng.random() < 0.5 else self.rng.uniform(1.4, 2.6))
        hide = self._moved(photo, 0, warp).landmarks if faceless or self.rng.random() < HIDDEN_SHARE else None
        heads = self._paste(photo, warp, middle, reach, hide, wholly=faceless)
        self.heads += heads[faceless:]
        return heads[0] if heads and not faceless else None

    def add_decoy(self, middle: Array, height: float) -> None:
        """Paste and hide a collar, a hand or a backdrop just as a head is, so that neither step gives a face away."""
        rng = self.rng
        photo = self.photos[rng.integers(len(self.photos))]
        spots = rng.uniform(0.1, 0.9, (3, 2)) * photo.grey.shape[::-1]
        spot = spots[np.linalg.norm(spots - centre(photo.boxes[0]), axis=1).argmax()]
        warp = self._pose(spot, middle, height / photo.boxes[0, 3] * rng.uniform(1.0, 3.0))
        hide = middle + (TEMPLATE - TEMPLATE.mean(0)) * height / 100 if rng.random() < 0.6 else None
        self.heads += self._paste(photo, warp, middle, height * rng.uniform(0.5, 1.4), hide)

    def _paste(
        self,
        photo: LabelledPhoto,
        warp: Warp,
        middle: Array,
        radius: float,
        hide: Landmarks | None,
        *,
        wholly: bool = False,
    ) -> list[Head]:
        rng, reach = self.rng, radius * np.array([0.85, 1.1])
        left, top = np.maximum(middle - reach, 0).astype(int)
        right, bottom = np.minimum(middle + reach, self.side).astype(int)
        if right - left < 4 or bottom - top < 4:
            return []
        size, corner = (right - left, bottom - top), np.array([[0, 0, left], [0, 0, top]])
        piece = cut(photo.grey, warp - corner, size).astype(np.float32)
        spot = np.column_stack([np.diag(reach / 31.5), middle - reach]) - corner
        alpha = np.clip((1 - cv2.warpAffine(_DISC, spot, size, borderValue=1)) * rng.uniform(5, 20), 0, 1)
        alpha *= cv2.warpAffine(np.ones_like(photo.grey), warp - corner, size, flags=cv2.INTER_NEAREST)
        self.layers += 1
        heads = [self._moved(photo, index, warp) for index in range(len(photo.boxes))]
        shown = alpha > 0.5
        layer = np.where(shown, self.layers, self.top_layer[top:bottom, left:right])
        if hide is not None:
            layer[shown & (occlude(piece, hide - [left, top], rng, wholly=wholly) > 0)] = 0
        region = self.canvas[top:bottom, left:right]
        region += alpha * (relight(piece, rng) - region)
        self.top_layer[top:bottom, left:right] = layer
        return heads

    def visible(self, head: Head, points: Array) -> Array:
        columns, rows = np.rint(points).astype(int).T
        inside = (np.minimum(columns, rows) >= 0) & (np.maximum(columns, rows) < self.side)
        seen: Array = inside & (self.top_layer[rows * inside, columns * inside] == head.layer)
        return seen

    def crop_border(self) -> None:
        """Black beyond one to four sides, as around a picture that was padded."""
        outside = np.ones((self.side, self.side), bool)
        left, top, right, bottom = (self.rng.uniform(0.1, 0.42, 4) * self.side * (self.rng.random(4) < 0.7)).astype(int)
        outside[top : self.side - bottom, left : self.side - right] = False
        self.canvas[outside], self.top_layer[outside] = 0, 0

    def picture(self, most_blur: float) -> Image:
        return film(self.canvas, self.rng, most_blur)

    def _pose(self, source: Array, target: Array, zoom: float) -> Warp:
        rng = self.rng
        roll = rng.normal(0, 0.16)
        turn = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
        stretch = np.array([[rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.08)), rng.normal(0, 0.05)], [0, 1]])
        linear = turn @ stretch * zoom
        return np.column_stack([linear, target - linear @ source])

    def _moved(self, photo: LabelledPhoto, index: int, warp: Warp) -> Head:
        box, landmarks = photo.boxes[index], transform(warp, photo.landmarks[index])
        moved = box_around(transform(warp, centre(box)), box[2:] * np.hypot(*warp[:, :2]))
        ordered = landmarks[MIRRORED_LANDMARKS] if warp[0, 0] < 0 else landmarks
        return Head(moved, ordered, bool(photo.sure[index]), self.layers)

    def _add_scrap(self) -> None:
        rng = self.rng
        photo = self.photos[rng.integers(len(self.photos))]
        size = rng.uniform(0.12, 0.5, (12, 2)) * photo.grey.shape[::-1]
        windows = np.hstack([rng.random((12, 2)) * (photo.grey.shape[::-1] - size), size])
        clear = np.flatnonzero(overlap(windows, photo.boxes).max(1) < 0.04)
        if not len(clear):
            return
        left, top, width, height = windows[clear[0]].astype(int)
        scrap = np.rot90(photo.grey[top : top + height + 1, left : left + width + 1], rng.choice([0, 0, 1, 2, 3]))
        zoom = np.exp(rng.uniform(-0.9, 0.9))
        columns, rows = (rng.uniform(0.35, 1.0, 2) * self.side).astype(int)
        tiled = cv2.warpAffine(scrap, np.eye(2, 3) * zoom, (columns, rows), borderMode=cv2.BORDER_REFLECT)
        x, y = rng.integers(self.side - columns + 1), rng.integers(self.side - rows + 1)
        self.canvas[y : y + rows, x : x + columns] = tiled * np.float32(rng.uniform(0.3, 1.2))

    def _add_shape(self) -> None:
        rng = self.rng
        start, end = rng.integers(self.side, size=(2, 2)).tolist()
        tone, kind = rng.uniform(0, 255), rng.random()
        if kind < 0.45:
            axis = int(kind < 0.15)  # rooms are full of nearly upright and nearly level bars
            end[axis] = start[axis] + int(rng.normal(0, 0.04 * self.side)) if kind < 0.35 else end[axis]
            cv2.line(self.canvas, start, end, tone, 1 + int(0.15 * self.side * rng.random() ** 3))
        elif kind < 0.6:
            cv2.rectangle(self.canvas, start, end, tone, int(rng.choice([-1, 1, 3])))
        elif kind < 0.9:
            axes = np.exp(rng.uniform(0.5, 3.3, 2)).astype(int).tolist()
            cv2.ellipse(self.canvas, start, axes, rng.uniform(0, 180), 0, 360, tone, int(rng.choice([-1, -1, 2])))
        else:
            cells = int(rng.integers(8, 60))
            self.canvas += clouds(self.canvas.shape, (cells, cells), rng) * rng.uniform(3, 30)
