"""What the supervisor and its processes tell each other."""

from dataclasses import dataclass

from halfseen_workers.arrays import Box
from halfseen_workers.recipe import Recipe


@dataclass(frozen=True)
class Source:
    name: str
    url: str


@dataclass(frozen=True)
class Plan:
    """One run, live or replayed."""

    recipe: Recipe
    sources: list[Source]
    live: bool
    state: str  # the folder of stored state
    workers: dict[str, int]  # by stage
    false_alert_rate: float
    frames_per_second: float
    smallest_face: int


@dataclass(frozen=True)
class Job:
    """A process's orders. They come on standard input, since arguments are public and URLs hold passwords."""

    plan: Plan
    folder: str  # private to this run: its sockets and its roster
    stage: str
    number: int  # among the stage's workers; for a reader, its camera
    elapsed: float = 0.0  # for a reader that replaces another: its camera's media time


@dataclass(frozen=True)
class Pulse:
    """A process is ready and making progress. Counts and latencies are since its last pulse."""

    stage: str
    number: int
    queue_depth: int
    latencies: list[float]
    counts: dict[str, dict[int, int]]  # by what is counted, then by camera
    cpu_seconds: float  # since it was ready
    last_frame: float | None  # a reader's, on the monotonic clock


@dataclass(frozen=True)
class Failure:
    stage: str
    number: int
    message: str


@dataclass(frozen=True)
class Raised:
    camera: int
    event: str  # JSON


@dataclass(frozen=True)
class Progress:
    """Replay only: fusion has finished with a frame. `named` holds the listed people seen in it."""

    camera: int
    time: float
    named: dict[str, Box]
    last: bool
