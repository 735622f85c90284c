"""The yardstick's people as a camera might see them several times over, without the cost of making video."""

from bench import DATA

import cv2
import numpy as np
from people import OCCLUSIONS, Cast, Portrait, choose_cast, occlude

from halfseen_workers.observer import Glimpse, Spotter

EYE_DISTANCES = {"clear": (24, 40), "small": (11, 16), "occluded": (20, 36)}  # pixels


def cast(list_size: int) -> Cast:
    return choose_cast(DATA / "lfw" / "dev", list_size, np.random.default_rng(0))


def glimpses(
    spotter: Spotter, portrait: Portrait, condition: str, count: int, rng: np.random.Generator
) -> list[Glimpse]:
    """One photo, each time at another size, tilt, blur, light and noise. The pose does not change."""
    image = occlude(portrait, str(rng.choice(OCCLUSIONS)), rng) if condition == "occluded" else portrait.image
    found = []
    for _ in range(count):
        zoom = rng.uniform(*EYE_DISTANCES[condition]) / portrait.eye_distance
        tilted = cv2.warpAffine(image, cv2.getRotationMatrix2D((85, 85), rng.normal(0, 5), 1), image.shape[1::-1])
        small = cv2.blur(
            cv2.resize(tilted, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), (1, int(rng.integers(1, 4)))
        )
        noisy = cv2.convertScaleAbs(small * rng.uniform(0.6, 1) + rng.normal(0, 4, (*small.shape[:2], 1)))
        found += [face[0] for face in spotter.in_photo(noisy)[:1]]
    return found
