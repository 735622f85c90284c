"""When a track is worth another look. Matching costs far more than following."""

from dataclasses import dataclass

from halfseen_workers.face import Face
from halfseen_workers.recipe import LEAST_LOOKS

SECONDS_WHEN_NEW, SECONDS_WHEN_SETTLED = 0.6, 1.0
SETTLED_AFTER_LOOKS = 8
GROWTH = 1.15  # a face that has come this much closer is a new view
MKD_IMPROVEMENT, MKD_SECONDS = 1.15, 2.0


@dataclass
class Budget:
    detected: float  # when the detector, and not only the inspector, last saw the face
    looks: int = 0
    looked: float = float("-inf")
    largest: float = 0.0
    coded: float = float("-inf")
    coded_quality: float = 0.0

    def take_look(self, time: float, height: float, *, decided: bool) -> bool:
        wait = SECONDS_WHEN_SETTLED if decided or self.looks >= SETTLED_AFTER_LOOKS else SECONDS_WHEN_NEW
        closer = not decided and height > GROWTH * self.largest
        if self.looks >= LEAST_LOOKS and not closer and time - self.looked < wait - 0.05:
            return False
        self.looks, self.looked, self.largest = self.looks + 1, time, max(self.largest, height)
        return True

    def take_coding(self, time: float, face: Face) -> bool:
        """Whether this look also goes to MKD-SRC, when other matchers see it too."""
        if face.quality < MKD_IMPROVEMENT * self.coded_quality and time - self.coded < MKD_SECONDS:
            return False
        self.coded, self.coded_quality = time, face.quality
        return True
