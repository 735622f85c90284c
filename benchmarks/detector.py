"""The `builtin` detector against YuNet on a real clip: faces found, false boxes and cost."""

import argparse
import time
from pathlib import Path

from bench import DATA, YUNET

import av
import cv2
import numpy as np

from halfseen_workers.detection.detector import Detector
from halfseen_workers.detection.finder import PROPOSAL_SCORE, Finder
from halfseen_workers.geometry import overlap
from halfseen_workers.recipe import BUILTIN_DETECTOR, INSPECTOR

SMALLEST, SAME_FACE, NEAR_A_FACE, DOUBTFUL = 30, 0.4, 0.3, 0.3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="use one frame in this many")
    parser.add_argument("--detector", type=Path, default=BUILTIN_DETECTOR)
    arguments = parser.parse_args()
    yunet, ours = Detector(YUNET), Finder(arguments.detector, INSPECTOR)
    seconds, truths = np.zeros(2), []
    found: dict[str, list[np.ndarray]] = {"network alone": [], "with the inspector": []}
    with av.open(DATA / "video" / "chokepoint_crowd.mp4") as video:
        for number, frame in enumerate(video.decode(video=0)):
            if number % arguments.every:
                continue
            image = frame.to_ndarray(format="bgr24")
            grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
            marks = [time.process_time()]
            truths.append(yunet.detect(image, DOUBTFUL))
            marks.append(time.process_time())
            found["network alone"].append(ours.detector.detect(grey, PROPOSAL_SCORE).boxes)
            seconds += np.diff([*marks, time.process_time()])
            found["with the inspector"].append(
                np.reshape([seen.box for seen in ours.confirm(grey, ours.propose(grey))], (-1, 4))
            )

    for name, boxes in found.items():
        pairs = [(truth, overlap(truth.boxes, own)) for truth, own in zip(truths, boxes, strict=True)]
        hit = np.concatenate([shared.max(1, initial=0) > SAME_FACE for _, shared in pairs])
        scores = np.concatenate([truth.scores * (truth.boxes[:, 3] >= SMALLEST) for truth in truths])
        recalls = ", ".join(
            f"{hit[scores >= least].mean():.3f} of {(scores >= least).sum()} at {least}" for least in (0.9, 0.8, 0.7)
        )
        false = np.mean([(shared.max(0, initial=0) < NEAR_A_FACE).sum() for _, shared in pairs])
        print(f"{name}: YuNet's faces found: {recalls}; other boxes a frame: {false:.2f}")
    theirs, own = 1000 * seconds / len(truths)
    print(f"ms a frame: YuNet {theirs:.2f}, builtin {own:.2f}; ratio {own / theirs:.2f}")


if __name__ == "__main__":
    main()
