"""Accuracy on photos: the yardstick's stills over three seeds, real masks (MFR2), and pieces of ORL faces."""

import argparse
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import DATA, SETUPS, WORK, YUNET, baseline, halfseen, score, stills

import cv2
import numpy as np
from people import Portrait
from stills import CONDITIONS, random_patch

from halfseen_workers.detection.detector import Detector

SEEDS = (0, 1, 2)
FIGURES = ("rank1", "dir", "found_as_configured", "strangers_alerted")


def identify(folder: Path, probes: str, *options: object) -> dict[str, float]:
    words = ["identify", folder / probes, "--watchlist", folder / "watchlist", "--false-alert-rate", 0.01, *options]
    return score("stills.py", folder, halfseen(*words).stdout)


def yardstick() -> None:
    folders = [stills(seed) for seed in SEEDS]
    runs = [("test models", condition) for condition in CONDITIONS] + [("no download", "full")]
    with ThreadPoolExecutor(2) as pool:
        jobs = [
            [pool.submit(identify, folder, condition, *SETUPS[setup]) for folder in folders]
            for setup, condition in runs
        ]
        for (setup, condition), seeds in zip(runs, jobs, strict=True):
            means = {name: round(float(np.mean([job.result()[name] for job in seeds])), 3) for name in FIGURES}
            print(setup, condition, means, "of", seeds[0].result()["strangers"], "strangers", flush=True)


def real_masks() -> None:
    """Each person's first clear photo is listed among the yardstick's 300.

    The strangers are its other people, unmasked and in its drawn masks: MFR2 has too few of its own.
    """
    folder = WORK / "mfr2"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(stills(0) / "watchlist", folder / "watchlist")
    (folder / "probes").mkdir()
    truth = {number: None for number, name in json.loads((stills(0) / "truth.json").read_text()).items() if not name}
    for number in truth:
        shutil.copyfile(
            stills(0) / ("mask", "full")[int(number) % 2] / f"{number}.jpg", folder / "probes" / f"{number}.jpg"
        )
    for person in sorted((DATA / "mfr2").iterdir()):
        (folder / "watchlist" / person.name).mkdir()
        shutil.copyfile(min(person.glob("clear*")), folder / "watchlist" / person.name / "1.jpg")
        for photo in person.glob("mask*"):
            truth[person.name + photo.stem] = person.name
            shutil.copyfile(photo, folder / "probes" / f"{person.name}{photo.name}")
    (folder / "truth.json").write_text(json.dumps(truth))
    print("MFR2, baseline:", score("stills.py", folder, baseline(folder / "probes", folder / "watchlist").stdout))
    print("MFR2, test models:", identify(folder, "probes", *SETUPS["test models"]), flush=True)


def orl_pieces() -> None:
    """Each person's first photo is listed; the yardstick's random patch of each other photo is a probe."""
    folder, rng, detector = WORK / "orl", np.random.default_rng(0), Detector(YUNET)
    shutil.rmtree(folder, ignore_errors=True)
    for photo in sorted((DATA / "orl").glob("*/*.png")):
        image, person = cv2.imread(str(photo)), photo.parent.name
        if photo.stem != "1":
            landmarks = (
                detector.detect(cv2.copyMakeBorder(image, 32, 32, 32, 32, cv2.BORDER_CONSTANT)).landmarks[0] - 32
            )
            image = random_patch(Portrait(image, landmarks), rng)
        target = folder / ("watchlist" if photo.stem == "1" else "probes") / person / photo.name
        target.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(target), image)
    for setup, options in SETUPS.items():
        output = halfseen("evaluate", folder / "probes", "--watchlist", folder / "watchlist", *options).stdout
        ranks = {
            row["matchers"]: round(row["measures"]["rank_1"]["value"], 3)
            for row in map(json.loads, output.splitlines())
        }
        print("ORL pieces, rank-1,", setup, ranks, flush=True)


if __name__ == "__main__":
    parts = {"yardstick": yardstick, "masks": real_masks, "orl": orl_pieces}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for part in parser.parse_args().parts:
        parts[part]()
