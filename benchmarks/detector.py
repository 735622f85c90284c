"""The `builtin` detector against YuNet on every frame of the crowd clip: faces found, other boxes and cost."""

import time

from bench import DATA, YUNET

import av
import numpy as np

from halfseen.cameras import to_picture
from halfseen_workers.arrays import Array, Box
from halfseen_workers.detection.detector import Detections, Detector
from halfseen_workers.detection.finder import PROPOSAL_SCORE, Finder
from halfseen_workers.geometry import overlap
from halfseen_workers.picture import Picture
from halfseen_workers.recipe import BUILTIN_DETECTOR, INSPECTOR

SMALLEST, SAME_FACE, NEAR_A_FACE, DOUBTFUL = 30, 0.4, 0.3, 0.3


def timed(detector: Detector, picture: Picture, threshold: float) -> tuple[Detections, Array]:
    """With the seconds spent preparing the decoder's planes, as the daemon does, and those spent detecting."""
    height, width = picture.luma.shape
    started = time.process_time()
    image = picture.reduced((0, 0, width, height), (width, height), colour=detector.wants_colour)
    prepared = time.process_time()
    found = detector.detect(image, threshold)
    return found, np.diff([started, prepared, time.process_time()])


def report(name: str, truths: list[Detections], boxes: list[Box]) -> None:
    overlaps = [overlap(truth.boxes, own) for truth, own in zip(truths, boxes, strict=True)]
    hit = np.concatenate([each.max(1, initial=0) > SAME_FACE for each in overlaps])
    scores = np.concatenate([truth.scores * (truth.boxes[:, 3] >= SMALLEST) for truth in truths])
    recalls = [f"{hit[scores >= least].mean():.3f} of {(scores >= least).sum()} at {least}" for least in (0.9, 0.8)]
    others = np.mean([(each.max(0, initial=0) < NEAR_A_FACE).sum() for each in overlaps])
    print(f"{name}: YuNet's faces found: {', '.join(recalls)}; other boxes a frame: {others:.2f}")


def main() -> None:
    yunet, finder = Detector(YUNET), Finder(BUILTIN_DETECTOR, INSPECTOR)
    theirs, ours, confirmed = [], [], []
    with av.open(DATA / "video" / "chokepoint_crowd.mp4") as video:
        video.streams.video[0].thread_count = 1
        for picture in map(to_picture, video.decode(video=0)):
            theirs.append(timed(yunet, picture, DOUBTFUL))
            ours.append(timed(finder.detector, picture, PROPOSAL_SCORE))
            sightings = finder.confirm(picture.luma, finder.propose(picture.luma))
            confirmed.append(np.reshape([seen.box for seen in sightings], (-1, 4)))
    truths = [found for found, _ in theirs]
    report("network alone", truths, [found.boxes for found, _ in ours])
    report("with the inspector", truths, confirmed)
    usual, own = (1000 * np.mean([seconds for _, seconds in runs], axis=0) for runs in (theirs, ours))
    print(f"ms a frame to prepare and to detect: YuNet {usual.round(2)}, builtin {own.round(2)}")
    print(f"ratio: {own.sum() / usual.sum():.2f} in all, {own[1] / usual[1]:.2f} for detecting alone")


if __name__ == "__main__":
    main()
