"""The `builtin` detector: a grey-level network with YuNet's outputs, plus each landmark's visibility."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from halfseen_workers.arrays import Array
from halfseen_workers.detection.detector import STRIDES
from halfseen_workers.geometry import centre
from halfseen_workers.training.networks.labels import LabelledPhoto
from halfseen_workers.training.networks.layers import block
from halfseen_workers.training.networks.scenes import Head, Scene
from halfseen_workers.training.occluders import Random

SIDE = 288  # large, or the coarse level would learn from the padding around the picture
FACE_HEIGHTS = (18, 200)
HEIGHTS_BY_STRIDE = ((0, 56), (44, 116), (96, 1000))
PARTS = {"cls": slice(0, 1), "bbox": slice(1, 5), "kps": slice(5, 15), "vis": slice(15, 20)}
IGNORED = -1
HARD_NEGATIVES_PER_PICTURE = 12


class DetectorNetwork(nn.Module):
    batch_size = 12
    example_shape = (1, 1, SIDE, SIDE)
    output_names = tuple(f"{part}_{stride}" for stride in STRIDES for part in PARTS)
    free_axes = {"input": {2: "rows", 3: "columns"}} | {name: {1: f"{name}_cells"} for name in output_names}

    def __init__(self) -> None:
        super().__init__()
        # Widths are multiples of 16 and convolutions dense: that is what CPUs run fastest.
        self.fine = nn.Sequential(block(1, 16, stride=4, kernel=6), block(16, 32, stride=2), block(32, 32))
        self.middle = nn.Sequential(block(32, 48, stride=2), block(48, 48), block(48, 48))
        self.coarse = nn.Sequential(block(48, 64, stride=2), block(64, 64), block(64, 48))
        self.mix_middle, self.narrow = block(48, 48, kernel=1), block(48, 32, kernel=1)
        self.mix_fine = block(32, 32, kernel=1)
        self.heads = nn.ModuleList(nn.Conv2d(width, 20, 1) for width in (32, 48, 48))
        for name, bias in self.heads.named_parameters():
            if name.endswith("bias"):
                bias.data[0] = -4  # nearly every cell is clutter

    def levels(self, grey: Tensor) -> list[Tensor]:
        fine = self.fine(torch.sqrt(grey) - 10)  # the root gives faces in shadow more contrast
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.mix_middle(middle + functional.interpolate(coarse, scale_factor=2.0))
        fine = self.mix_fine(fine + functional.interpolate(self.narrow(middle), scale_factor=2.0))
        maps = zip(self.heads, (fine, middle, coarse), strict=True)
        return [head(features).permute(0, 2, 3, 1).reshape(len(grey), -1, 20) for head, features in maps]

    def forward(self, grey: Tensor) -> list[Tensor]:
        return [
            level[..., columns].sigmoid() if part in ("cls", "vis") else level[..., columns]
            for level in self.levels(grey)
            for part, columns in PARTS.items()
        ]

    def loss(self, grey: Tensor, target: Tensor) -> Tensor:
        output = torch.cat(self.levels(grey), 1).float()
        is_face, is_clutter = target[..., 0] == 1, target[..., 0] == 0
        faces, wanted = output[is_face], target[is_face]
        false_alarms = functional.softplus(output[..., 0][is_clutter])
        hardest = false_alarms.topk(HARD_NEGATIVES_PER_PICTURE * len(grey)).values
        found = functional.softplus(-faces[:, 0]).sum() + hardest.sum() + 0.5 * false_alarms.sum()
        size = wanted[:, 4:5].exp()
        error = faces - wanted
        placed = (
            (error[:, 1:3] / size).abs().sum() * 2 + error[:, 3:5].abs().sum() + (error[:, 5:15] / size).abs().sum()
        )
        seen = functional.binary_cross_entropy_with_logits(faces[:, 15:], wanted[:, 15:], reduction="sum")
        return (found + placed + 0.15 * seen) / max(len(faces), 1)

    @staticmethod
    def example(photos: list[LabelledPhoto], rng: Random) -> tuple[Array, Array]:
        scene = Scene(SIDE, photos, rng)
        scene.add_clutter()
        smallest, largest = np.log(FACE_HEIGHTS)
        for _ in range(rng.integers(2, 6)):
            scene.add_decoy(rng.uniform(0, SIDE, 2), np.exp(rng.uniform(smallest, largest - 0.5)))
        largest -= rng.choice([0, 0.6, 1.2])  # large heads would bury the clutter in every scene
        for height in np.sort(np.exp(rng.uniform(smallest, largest, rng.integers(1, 7))))[::-1]:
            margin = 0.3 * height
            scene.add_head(rng.uniform(margin, SIDE - margin, 2), height, faceless=rng.random() < 0.08)
        if rng.random() < 0.1:
            scene.crop_border()
        levels = [np.zeros((SIDE // stride, SIDE // stride, 20), np.float32) for stride in STRIDES]
        for head in scene.heads:
            _mark(levels, head, scene.visible(head, head.landmarks))
        return scene.picture(most_blur=1.2), np.concatenate([level.reshape(-1, 20) for level in levels])


def _mark(levels: list[Array], head: Head, visible: Array) -> None:
    """The cells nearest a face's centre must find it; their neighbours may."""
    if not visible.any():
        return
    middle, height = centre(head.box), head.box[3]
    for level, stride, (least, most) in zip(levels, STRIDES, HEIGHTS_BY_STRIDE, strict=True):
        if not 0.6 * least <= height <= 1.6 * most:
            continue
        corners = np.arange(len(level))
        across, down = np.abs(corners + 0.5 - middle[:, None] / stride)
        distance = np.hypot(across, down[:, None])
        scores = level[..., 0]
        scores[(distance < max(1.3, 0.33 * height / stride)) & (scores == 0)] = IGNORED
        if head.sure and visible.sum() >= 2 and least <= height <= most and height >= FACE_HEIGHTS[0] - 2:
            rows, columns = np.nonzero(distance < max(0.75, 0.17 * height / stride))
            cells = np.column_stack([columns, rows])
            level[rows, columns, 0] = 1
            level[rows, columns, 1:3] = middle / stride - cells
            level[rows, columns, 3:5] = np.log(head.box[2:] / stride)
            level[rows, columns, 5:15] = (head.landmarks / stride - cells[:, None]).reshape(-1, 10)
            level[rows, columns, 15:] = visible
