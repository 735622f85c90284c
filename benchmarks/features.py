"""Time each feature through its command, on a small input and on one ten times as large.

Times are of the whole command with its start-up, for the baseline too; templates and compiled code are warm.
The first run also renders its scenes. Nothing else should be running.
"""

import argparse
import json
import os
import resource
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench import SETUPS, WORK, baseline, python

import feature_inputs as inputs
from daemons import Daemon, daemon
from halfseen.demo.private_redis import private_redis

MODELS = SETUPS["test models"]
VISITS = 6  # in the small scene
STATES = WORK / "feature-states"
FEATURES: dict[str, Callable[[int], None]] = {}


def feature(measure: Callable[[int], None]) -> Callable[[int], None]:
    """`measure` is given the size: 1 or 10."""
    FEATURES[measure.__name__.removeprefix("time_")] = measure
    return measure


@dataclass
class Cost:
    wall: float = 0.0
    cpu: float = 0.0


@contextmanager
def timed() -> Iterator[Cost]:
    """CPU seconds are those of every process that ends meanwhile."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cost, began, spent = Cost(), time.monotonic(), cpu()
    yield cost
    cost.wall, cost.cpu = time.monotonic() - began, cpu() - spent


def show(name: str, given: str, cost: Cost, usual: Cost | None = None, remark: str = "") -> None:
    beside = f"{usual.cpu:.1f} ({cost.cpu / usual.cpu:.2f})" if usual else ""
    print(f"| {name} | {given} | {cost.wall:.2f} | {cost.cpu:.2f} | {beside} | {remark} |", flush=True)


def use_state(name: str) -> None:
    os.environ["HALFSEEN_STATE_DIR"] = str(STATES / name)


def command(*words: object) -> tuple[Cost, list[str]]:
    with timed() as cost:
        output = python("-m", "halfseen", *words).stdout
    return cost, output.splitlines()


@cache
def baseline_cost(source: Path, watchlist: Path) -> Cost:
    with timed() as cost:
        baseline(source, watchlist)
    return cost


def hall(size: int) -> tuple[Path, str]:
    """The video, and a description of it."""
    folder = inputs.scene(VISITS * size)
    seconds = json.loads((folder / "truth.json").read_text())["seconds"]
    return folder / "scene.mp4", f"{VISITS * size} visits in {seconds:.0f} s of 720p"


@cache
def hall_list() -> Path:
    """Stored in the state `hall`. Replaying with it once leaves the compiled code on disk."""
    use_state("hall")
    command("watchlist", "import", folder := inputs.scene(VISITS) / "watchlist", "--allow-lookalike", *MODELS)
    command("replay", hall(1)[0], *MODELS)
    return folder


@cache
def imported(size: int) -> tuple[Cost, int]:
    """Stored in the state of that size. Returns the cost, and how many people were accepted."""
    tree = inputs.tree("train", 100 * size)
    use_state(f"list{size}")
    return command("watchlist", "import", tree, *MODELS)[0], len(command("watchlist", "list")[1])


@contextmanager
def running(cameras: list[Path]) -> Iterator[Daemon]:
    with (
        tempfile.TemporaryDirectory() as folder,
        private_redis(Path(folder)) as url,
        daemon(Path(folder), url, {f"camera{number}": each for number, each in enumerate(cameras)}, MODELS) as run,
    ):
        yield run


@feature
def time_help(size: int) -> None:
    if size == 1:
        show("--help", "best of 5", min((command("--help")[0] for _ in range(5)), key=lambda cost: cost.wall))


@feature
def time_replay(size: int) -> None:
    (video, given), watchlist = hall(size), hall_list()
    use_state("hall")
    cost, alerts = command("replay", video, *MODELS)
    show("replay", given, cost, baseline_cost(video, watchlist), f"{len(alerts)} alerts")


@feature
def time_cores(size: int) -> None:
    """With start-up, which a second core shortens less than it does the work."""
    hall_list()
    use_state("hall")
    (long, given), cores = hall(size), sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise SystemExit("this needs two cores")
    (short, each), files = hall(1), max(size, 2)
    archives = [(inputs.copies(short, files), f"{files} files of {each}")]
    archives += [(inputs.copies(long, 4), f"4 files of {given}")] * (size > 1)
    for place, name in ((long, given), *archives):
        runs = []
        for count in (1, 2):
            os.sched_setaffinity(0, cores[:count])
            runs.append(command("replay", place, "--json", *MODELS))
        os.sched_setaffinity(0, cores)
        (one, first), (two, second) = runs
        if not first or sorted(first) != sorted(second):
            raise SystemExit(f"{name}: {len(first)} alerts on one core and {len(second)} on two, not the same ones")
        remark = f"{one.wall / two.wall:.2f} times as fast as on one ({one.wall:.1f} s); the same {len(first)} alerts"
        show("replay on two cores", name, two, remark=remark)


@feature
def time_run(size: int) -> None:
    (video, given), watchlist = hall(1), hall_list()
    use_state("hall")
    with timed() as cost, running([video] * size) as run:
        while run.log.read_text().count("the file has ended") < size and run.process.poll() is None:
            time.sleep(0.5)
        time.sleep(1.5)  # for the last counts
        remark = f"{run.metric('alerts_total'):.0f} alerts, {run.metric('drops_total'):.0f} drops"
    once = baseline_cost(video, watchlist)
    show("run", f"{size} camera(s), {given}", cost, Cost(cpu=size * once.cpu), f"{remark}; baseline: one run a camera")


@feature
def time_identify(size: int) -> None:
    photos, watchlist = inputs.strangers("dev", 30 * size), hall_list()
    use_state("hall")
    show("identify", f"{30 * size} photos", command("identify", photos, *MODELS)[0], baseline_cost(photos, watchlist))


@feature
def time_verify(size: int) -> None:
    (video, given), photo = hall(size), min(hall_list().glob("*/*"))
    use_state("hall")
    if size == 1:
        show("verify", "two photos", command("verify", photo, max(hall_list().glob("*/*")), *MODELS)[0])
    show("verify", f"a photo and {given}", command("verify", photo, video, *MODELS)[0])


@feature
def time_import(size: int) -> None:
    cost, people = imported(size)
    show("watchlist import", f"{100 * size} people", cost, remark=f"{people} accepted")


@feature
def time_add(size: int) -> None:
    people, photo = imported(size)[1], min(hall_list().glob("*/*"))
    use_state(f"list{size}")
    cost = command("watchlist", "add", "One More", photo, "--allow-lookalike", *MODELS)[0]
    show("watchlist add", f"one to {people}", cost)


@feature
def time_start(size: int) -> None:
    people, video = imported(size)[1], hall(1)[0]
    hall_list()
    use_state(f"list{size}")
    for _ in range(2):  # the second is warm
        with timed() as cost, running([video]) as run:
            began = time.monotonic()
            while not run.metric("frames_total"):
                time.sleep(0.2)
            series = {each.name.removeprefix("halfseen_"): each.value for each in run.samples()}
            # Counts come twice a second, and the file plays in real time: work back to its first frame.
            played = series["last_frame_age_seconds"] + (series["frames_total"] - 1) / inputs.VIDEO_RATE
            first = time.monotonic() - played - began
    show("run, to its first frame", f"{people} people", Cost(first, cost.cpu), remark="CPU includes the stop")


@feature
def time_calibrate(size: int) -> None:
    """On the training part of LFW, as is `train`."""
    photos, watchlist = inputs.strangers("train", 40 * size), inputs.tree("train", 100)
    use_state("calibrate")
    command("identify", min(photos.iterdir()), "--watchlist", watchlist, *MODELS)  # enrols
    show("calibrate", f"{40 * size} photos", command("calibrate", photos, "--watchlist", watchlist, *MODELS)[0])


@feature
def time_evaluate(size: int) -> None:
    tree = inputs.tree("dev", 20 * size, paired=10 * size)
    use_state(f"evaluate{size}")
    show("evaluate", f"{20 * size} people, {30 * size} photos", command("evaluate", tree, *MODELS)[0])


@feature
def time_train(size: int) -> None:
    tree = inputs.tree("train", 64 * size, paired=32 * size)
    STATES.mkdir(exist_ok=True)
    cost = command("train", tree, "--out", STATES / "bundle.npz", *MODELS)[0]
    show("train", f"{64 * size} people, {96 * size} photos", cost)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"any of {', '.join(FEATURES)}; default: all")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 10], metavar="N", help="default: 1 10")
    chosen = parser.parse_args()
    if unknown := set(chosen.features) - FEATURES.keys():
        parser.error(f"no such feature: {', '.join(unknown)}")
    shutil.rmtree(STATES, ignore_errors=True)
    print("| Feature | Input | Seconds | CPU seconds | Baseline's CPU (our share) | |\n|---|---|---|---|---|---|")
    for name in chosen.features or FEATURES:
        for size in chosen.sizes:
            FEATURES[name](size)
