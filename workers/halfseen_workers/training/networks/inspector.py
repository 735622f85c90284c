"""The inspector: a close look at one face, for its exact place and for which parts of it show."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from halfseen_workers.arrays import Array
from halfseen_workers.detection.inspector import CONTEXT, SIDE
from halfseen_workers.geometry import CELL_CENTRES, GRID, canonical_warp, centre, invert, transform
from halfseen_workers.training.networks.labels import LabelledPhoto
from halfseen_workers.training.networks.layers import block
from halfseen_workers.training.networks.scenes import Scene
from halfseen_workers.training.occluders import Random

PARTS = {"face": slice(0, 1), "box": slice(1, 5), "landmarks": slice(5, 15), "visible": slice(15, 15 + GRID**2)}
WIDTH = PARTS["visible"].stop


class InspectorNetwork(nn.Module):
    batch_size = 96
    example_shape = (2, 1, SIDE, SIDE)
    output_names = tuple(PARTS)
    free_axes: ClassVar = {name: {0: "faces"} for name in ("input", *PARTS)}

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            block(1, 16, stride=2),
            block(16, 32, stride=2),
            block(32, 32),
            block(32, 64, stride=2),
            block(64, 64),
            block(64, 64, stride=2),
            block(64, 64),
            nn.Flatten(),
            nn.Linear(64 * (SIDE // 16) ** 2, 192, bias=False),
            nn.BatchNorm1d(192),
            nn.ReLU(),
        )
        self.head = nn.Linear(192, WIDTH)

    def raw(self, grey: Tensor) -> Tensor:
        root = torch.sqrt(grey)
        root = root - root.mean((2, 3), keepdim=True)
        features = self.body(root / (root.abs().mean((2, 3), keepdim=True) + 0.3))
        with torch.autocast("cpu", enabled=False):  # bfloat16 is too coarse for landmarks
            output: Tensor = self.head(features.float())
        return output

    def forward(self, grey: Tensor) -> list[Tensor]:
        output = self.raw(grey)
        return [
            output[:, columns].sigmoid() if part in ("face", "visible") else output[:, columns]
            for part, columns in PARTS.items()
        ]

    def loss(self, grey: Tensor, target: Tensor) -> Tensor:
        output, is_face = self.raw(grey), target[:, 0] == 1
        judged = target[:, 0] >= 0
        faces, wanted = output[is_face], target[is_face]
        error = (faces - wanted).abs()
        return (
            functional.binary_cross_entropy_with_logits(output[judged, 0], target[judged, 0])
            + 2 * error[:, PARTS["box"]].mean()
            + 8 * error[:, PARTS["landmarks"]].mean()
            + 2 * functional.binary_cross_entropy_with_logits(faces[:, PARTS["visible"]], wanted[:, PARTS["visible"]])
        )

    @staticmethod
    def example(photos: list[LabelledPhoto], rng: Random) -> tuple[Array, Array]:
        """Positions are in quarter-crops from the middle, and sizes are logarithms."""
        scene, target = Scene(SIDE, photos, rng), np.zeros(WIDTH, np.float32)
        kind, slack = rng.random(), rng.choice([0.35, 1.0])
        if kind < 0.26 or rng.random() < 0.3:
            scene.add_clutter()
        head = None
        if 0.06 < kind <= 0.22:
            scene.add_decoy(np.full(2, SIDE / 2), SIDE / CONTEXT)
            target[0] = -any(scene.visible(other, other.landmarks).sum() > 2 for other in scene.heads)
        elif kind > 0.22:
            middle = SIDE / 2 + rng.normal(0, 0.085 * SIDE * slack, 2)
            head = scene.add_head(middle, SIDE / CONTEXT * np.exp(rng.normal(0, 0.2 * slack)), faceless=kind < 0.26)
        if rng.random() < 0.1:
            beside = np.exp(2j * np.pi * rng.random()) * SIDE * rng.uniform(0.6, 0.8)
            scene.add_head(SIDE / 2 + np.array([beside.real, abs(beside.imag)]), SIDE / CONTEXT)
        if rng.random() < 0.16:
            scene.crop_border()
        if head is not None:
            target[0] = (0, -1, 1)[min(int(scene.visible(head, head.landmarks).sum()), 2)]
            target[1:3] = centre(head.box) / (SIDE / 4) - 2
            target[3:5] = 2 * np.log(head.box[2:] * CONTEXT / SIDE)
            target[PARTS["landmarks"]] = head.landmarks.ravel() / (SIDE / 4) - 2
            cells = transform(invert(canonical_warp(head.landmarks)), CELL_CENTRES)
            target[PARTS["visible"]] = scene.visible(head, np.clip(cells, 0, SIDE - 1))
        return scene.picture(most_blur=1.3), target
