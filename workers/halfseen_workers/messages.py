"""What the stages tell each other, in the order in which one frame causes it.

`camera` is a camera's number in this run. `time` is media time, in seconds; with `camera` it names a frame.
"""

from dataclasses import dataclass, field

from halfseen_workers.arrays import Array, Box
from halfseen_workers.face import Face
from halfseen_workers.picture import Picture
from halfseen_workers.template import Person
from halfseen_workers.views import View


@dataclass(frozen=True)
class Frame:
    """Reader to detection. With no picture, the source has ended or is down."""

    camera: int
    time: float
    captured: float  # seconds since 1970, UTC
    picture: Picture | None = None
    motion: Array | None = None  # which cells moved; None asks for a sweep of the whole picture


@dataclass(frozen=True)
class Faces:
    """Detection to a matching worker: one frame's faces, by track."""

    camera: int
    time: float
    by_track: dict[str, Face]


@dataclass(frozen=True)
class Look:
    """One view of a track's face, without its pixels."""

    track: str
    box: Box
    view: View
    quality: float
    partial: bool


@dataclass(frozen=True)
class Report:
    """Detection to fusion: what one frame showed, and which workers' answers to wait for."""

    camera: int
    time: float
    captured: float
    alive: list[str]  # every track that has not ended
    boxes: dict[str, Box]  # the tracks seen in this frame
    begun: int  # how many of those are new
    looks: list[Look]
    awaits_vectors: bool
    awaits_residuals: bool
    last: bool


@dataclass(frozen=True)
class Vectors:
    """Identity worker to fusion: by track, then by matcher, (channels, dimensions)."""

    camera: int
    time: float
    by_track: dict[str, dict[str, Array]]


@dataclass(frozen=True)
class Residuals:
    """MKD-SRC worker to fusion: by track, how much of the face each class explains (see `Dictionary.support`)."""

    camera: int
    time: float
    roster: str  # which version of the list they refer to
    by_track: dict[str, Array]


@dataclass(frozen=True)
class Feedback:
    """Fusion to detection: the tracks that need few more looks, as of the frame at `time`."""

    camera: int
    time: float
    settled: list[str]
    filed: dict[str, str] = field(default_factory=dict)  # by track: the subject whom its look in this frame showed
    wanted: dict[str, str] = field(default_factory=dict)  # by subject: an alert, as JSON, that needs its pictures


@dataclass(frozen=True)
class Match:
    """One face against one listed person."""

    person: Person
    score: float
    stranger_rate: float | None  # None when uncalibrated
    matchers: dict[str, float]
    alerts: bool


@dataclass(frozen=True)
class Alert:
    """Fusion's decision that a visit is by a listed person."""

    camera: int
    time: float
    captured: float
    track: str
    box: Box
    match: Match
    partial: bool


@dataclass(frozen=True)
class Shot:
    """A frame or a piece of one, with nothing blurred yet. Boxes are in its own pixels."""

    picture: Picture
    box: Box  # the face that it is kept for
    tracked: Box  # (n, 4): every face that was being followed


@dataclass(frozen=True)
class Exhibit:
    """Detection to the evidence worker: the pixels behind one alert."""

    camera: int
    event: str  # JSON
    face: Face  # the subject's best look
    portrait: Shot  # of the same look
    scene: Shot | None  # the frame that fusion answered for, if it was still held
