"""Train one network of the `builtin` detector and save it as ONNX. See docs/model-card.md."""

import argparse
import copy
from pathlib import Path

import numpy as np
import torch

from halfseen_workers.detection.detector import Detector
from halfseen_workers.photos import list_files, read_photo
from halfseen_workers.training.networks.detector import DetectorNetwork
from halfseen_workers.training.networks.inspector import InspectorNetwork
from halfseen_workers.training.networks.labels import LabelledPhoto, label

Network = DetectorNetwork | InspectorNetwork
STEPS_PER_REPORT = 1000


def export(network: Network, path: Path) -> None:
    torch.onnx.export(
        copy.deepcopy(network).eval(),
        (torch.zeros(network.example_shape),),
        path,
        input_names=["input"],
        output_names=list(network.output_names),
        dynamic_axes=network.free_axes,
        opset_version=17,
        dynamo=False,
    )


def train(network: Network, photos: list[LabelledPhoto], steps: int, path: Path) -> None:
    rng = np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.05)
    # Drawing a picture costs more than learning from it, so each is used about three times.
    pool = [network.example(photos, rng) for _ in range(100 * network.batch_size)]
    total = 0.0
    for step in range(1, steps + 1):
        for slot in rng.integers(len(pool), size=network.batch_size // 3):
            pool[slot] = network.example(photos, rng)
        pictures, targets = zip(*(pool[slot] for slot in rng.integers(len(pool), size=network.batch_size)), strict=True)
        grey = torch.from_numpy(np.stack(pictures))[:, None] * (0.6 + 0.5 * torch.rand(network.batch_size, 1, 1, 1))
        with torch.autocast("cpu"):
            loss = network.loss(grey, torch.from_numpy(np.stack(targets)))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        total += loss.item()
        if step % STEPS_PER_REPORT == 0 or step == steps:
            print(f"step {step}: loss {total / ((step - 1) % STEPS_PER_REPORT + 1):.3f}", flush=True)
            total = 0.0
            export(network, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["detector", "inspector"])
    parser.add_argument("folders", type=Path, nargs="+", help="photos of faces")
    parser.add_argument("--teacher", type=Path, required=True, help="the detector that labels them")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    teacher = Detector(arguments.teacher)
    labelled = (label(teacher, read_photo(path)) for folder in arguments.folders for path in list_files(folder))
    photos = [photo for photo in labelled if photo]
    print(f"{len(photos)} photos labelled", flush=True)
    torch.manual_seed(0)
    network: Network = DetectorNetwork() if arguments.network == "detector" else InspectorNetwork()
    network.to(memory_format=torch.channels_last)
    train(network, photos, arguments.steps, arguments.out)


if __name__ == "__main__":
    main()
