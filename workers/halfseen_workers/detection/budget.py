"""When a track is worth another look, and which matchers get it. Matching costs far more than following."""

from dataclasses import dataclass, field

from halfseen_workers.face import Face, Work
from halfseen_workers.recipe import LEAST_LOOKS
from halfseen_workers.views import View

SECONDS_WHEN_NEW, SECONDS_WHEN_SETTLED = 0.8, 1.0
SETTLED_AFTER_LOOKS = 8
GROWTH = 1.15  # a face that has come this much closer is a new view
FAIR_QUALITY = 0.5
RATION, SPARING_RATION = (1.25, 2.0), (2.0, 4.0)  # how many times better a look must be, or how many seconds later


def rendering_in_turn(look: int, view: View) -> Work:
    return (Work.PLAIN, Work.RETOUCHED, Work.FILLED)[look % (2 if view == View.WHOLE else 3)]


@dataclass
class Ration:
    """For a matcher that works beside a better one: the first look, much better looks, and one now and then."""

    taken: float = float("-inf")
    quality: float = 0.0

    def take(self, time: float, face: Face, *, sparing: bool = False) -> bool:
        improvement, seconds = SPARING_RATION if sparing else RATION
        if face.quality < improvement * self.quality and time - self.taken < seconds:
            return False
        self.taken, self.quality = time, face.quality
        return True


@dataclass
class Budget:
    detected: float  # when the detector, and not only the inspector, last saw the face
    looks: int = 0
    looked: float = float("-inf")
    largest: float = 0.0
    modest: Ration = field(default_factory=Ration)
    mkd: Ration = field(default_factory=Ration)

    def take_look(self, time: float, height: float, *, settled: bool) -> bool:
        wait = SECONDS_WHEN_SETTLED if settled or self.looks >= SETTLED_AFTER_LOOKS else SECONDS_WHEN_NEW
        closer = not settled and height > GROWTH * self.largest
        if self.looks >= LEAST_LOOKS and not closer and time - self.looked < wait - 0.05:
            return False
        self.looks, self.looked, self.largest = self.looks + 1, time, max(self.largest, height)
        return True

    def share_work(self, time: float, face: Face, *, settled: bool) -> Work:
        """With an embedder. Its renderings take turns, which gives the track's average all for the cost of one."""
        rendering = rendering_in_turn(self.looks - 1, face.view)
        # Fusion gives MODEST almost no weight once a whole face has been seen well.
        wanted = not settled and self.modest.take(time, face, sparing=not face.partial)
        return rendering | Work.MODEST if wanted else rendering

    def take_mkd(self, time: float, face: Face, *, patient: bool) -> bool:
        """If `patient`, poor first looks are passed over: a better one often follows, or the track settles."""
        waits = patient and self.looks <= LEAST_LOOKS and face.quality < FAIR_QUALITY
        return not waits and self.mkd.take(time, face)
