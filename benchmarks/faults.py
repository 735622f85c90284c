"""Random, overlapping faults while two RTSP cameras play `rush`: is any alert lost or doubled, and how soon is it over?

An alert counts as decided when it is in the outbox. A few listed people walk past twice, so two alerts of one
person on one camera count as a visit that alerted twice only if they are close in time.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

from bench import scene

import redis

from daemons import Daemon, stream, write_config
from halfseen.alerts.outbox import Outbox
from halfseen.demo.private_redis import find_server
from halfseen.demo.show import free_port
from rig import MODELS, Rig, spread
from support import COMMAND

CAMERAS, CAMERA_LEAD = 2, 60.0  # the second is so many seconds further into the scene
WORKERS = ["detection", "identity", "mkd", "fusion", "evidence"]
KINDS = {  # with how often each is drawn
    "kill worker": 30,
    "stop worker": 16,
    "kill reader": 8,
    "stop reader": 5,
    "cut camera": 12,
    "kill Redis": 10,
    "restart Redis": 10,
    "stop Redis": 4,
    "kill daemon": 2,
    "restart daemon": 2,
}
PACE, POLL, GIVE_UP = 1.2, 0.15, 90.0  # seconds
ONE_VISIT = 15.0  # seconds: a walk takes 4, and a visit lasts until 10 have passed unseen

Steps = Iterator[str | None]  # yields while it waits, and "over" when a fault that the daemon cannot mend is lifted


class Site:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._video, self._began = rig, scene("rush") / "scene.mp4", time.monotonic()
        self._cameras, self._port = list(rig.cameras(CAMERAS).values()), free_port()
        self.redis_url = f"unix://{rig.folder}/redis.sock"
        self.doubled: set[str] = set()
        self.series: dict[str, float] = {}
        write_config(rig.folder / "site.toml", self.redis_url, self._port, rig.cameras(CAMERAS))
        self._players = [self._play(number) for number in range(CAMERAS)]
        self._start_redis()
        self._start_daemon()

    def scrape(self) -> None:
        page = self.live.get("/metrics")[1] if self.live.process.poll() is None else ""
        lines = (line.rpartition(" ") for line in page.splitlines() if line.startswith("halfseen_"))
        self.series = {name.removeprefix("halfseen_"): float(value) for name, _, value in lines}

    def decided(self) -> list[dict]:
        return [json.loads(event) for _, event in Outbox(self._rig.state).alerts()]

    def delivered(self) -> set[str]:
        """Doubles are noted at each look, since a later loss of Redis's memory would hide them."""
        counts = Counter()
        with suppress(redis.ConnectionError):
            counts.update(event["id"] for event in stream(self.redis_url))
        self.doubled |= {id_ for id_, count in counts.items() if count > 1}
        return set(counts)

    def worker(self, verb: str, stage: str, lasting: float) -> Steps:
        restarts, down = (f'{name}{{stage="{stage}"}}' for name in ("restarts_total", "processes_down"))
        before = self.series[restarts]
        self.live.worker(stage).send_signal(signal.SIGKILL if verb == "kill" else signal.SIGSTOP)
        while self.series[restarts] == before or self.series[down]:
            yield None

    def reader(self, verb: str, camera: int, lasting: float) -> Steps:
        old = self.live.children()["reader", camera]
        old.send_signal(signal.SIGKILL if verb == "kill" else signal.SIGSTOP)
        while self.live.children().get(("reader", camera), old) == old:
            yield None
        yield None
        yield from self._frames_from(camera)

    def camera(self, verb: str, camera: int, lasting: float) -> Steps:
        self._players[camera].kill()
        yield from _wait(lasting)
        self._players[camera] = self._play(camera)
        yield "over"
        yield from self._frames_from(camera)

    def redis(self, verb: str, target: str, lasting: float) -> Steps:
        """Killed, it goes back to its last snapshot. Stopped, it answers only after the daemon has given up."""
        self.delivered()
        self._redis.send_signal({"kill": signal.SIGKILL, "restart": signal.SIGTERM, "stop": signal.SIGSTOP}[verb])
        yield from _wait(lasting + 5 * (verb == "stop"))
        if verb == "stop":
            self._redis.send_signal(signal.SIGCONT)
        else:
            self._redis.wait()
            self._start_redis()
        yield "over"
        due = {event["id"] for event in self.decided()}
        while not due <= self.delivered():
            yield None

    def daemon(self, verb: str, target: str, lasting: float) -> Steps:
        self.live.process.send_signal(signal.SIGKILL if verb == "kill" else signal.SIGTERM)
        while self.live.process.poll() is None:
            yield None
        self._start_daemon()
        yield None
        yield from self.watching()

    def watching(self) -> Steps:
        while not all(self._frames(camera) for camera in range(CAMERAS)):
            yield None

    def _frames(self, camera: int) -> float:
        return self.series.get(f'frames_total{{camera="cam{camera}"}}', 0)

    def _frames_from(self, camera: int) -> Steps:
        before = self._frames(camera)
        while self._frames(camera) == before:
            yield None

    def _play(self, camera: int) -> subprocess.Popen:
        return self._rig.play(self._video, self._cameras[camera], time.monotonic() - self._began + camera * CAMERA_LEAD)

    def _start_redis(self) -> None:
        folder = self._rig.folder
        options = ["--port", "0", "--unixsocket", folder / "redis.sock", "--dir", folder, "--save", "3600", "1"]
        self._redis = self._start([find_server(), *options], stdout=subprocess.DEVNULL)

    def _start_daemon(self) -> None:
        log, command = self._rig.folder / "log.txt", [*COMMAND, "run", "--config", self._rig.folder / "site.toml"]
        with log.open("a") as errors:
            env = os.environ | {"RUNTIME_DIRECTORY": str(self._rig.folder)}  # for what a killed daemon leaves
            self.live = Daemon(self._start([*command, *MODELS], stderr=errors, env=env), self._port, log)

    def _start(self, command: list, **options) -> subprocess.Popen:
        process = self._rig.enter_context(subprocess.Popen(command, **options))
        self._rig.callback(process.kill)
        return process


def _wait(seconds: float) -> Steps:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        yield None


def draw(count: int, rng: random.Random) -> list[tuple[str, str | int, float]]:
    """Each fault's kind, its target, and how long it lasts if the daemon cannot end it."""
    targets = {"worker": WORKERS, "reader": range(CAMERAS), "camera": range(CAMERAS)}
    kinds = [*KINDS, *rng.choices(list(KINDS), list(KINDS.values()), k=count)][:count]  # each at least once
    rng.shuffle(kinds)
    return [(kind, rng.choice(targets.get(what := kind.split()[1], [what])), rng.uniform(0.5, 3)) for kind in kinds]


def inflict(site: Site, faults: list[tuple[str, str | int, float]]) -> dict[str, list[float]]:
    """Seconds to recover, by kind. A target has one fault at a time, and the daemon as a whole has it alone."""
    recoveries, going, due = defaultdict(list), {}, 0.0
    while faults or going:
        site.scrape()
        now = time.monotonic()
        if faults and now >= due and "daemon" not in going:
            if faults[0][1] == "daemon":
                free = [] if going else faults[:1]
            else:
                free = [fault for fault in faults if fault[1] not in (*going, "daemon")]
            if free:
                faults.remove(free[0])
                kind, target, lasting = free[0]
                verb, what = kind.lower().split()
                going[target], due = (kind, getattr(site, what)(verb, target, lasting), now), now + PACE
        for target, (kind, steps, since) in list(going.items()):
            step = next(steps, "recovered")
            if step == "over":
                going[target] = kind, steps, time.monotonic()
            elif step == "recovered":
                recoveries[kind.replace("worker", str(target))].append(time.monotonic() - since)
                del going[target]
            elif now - since > GIVE_UP:
                raise SystemExit(f"no recovery from: {kind} {target}\n{site.live.log.read_text()[-3000:]}")
        time.sleep(POLL)
    return recoveries


def repeats(alerts: list[dict]) -> int:
    times = defaultdict(list)
    for event in alerts:
        times[event["camera"], event["person"]["id"]].append(datetime.fromisoformat(event["time"]).timestamp())
    return sum(later - earlier < ONE_VISIT for own in times.values() for earlier, later in pairwise(own))


def main(count: int, seed: int) -> None:
    with Rig(scene("rush") / "watchlist") as rig:
        site = Site(rig)
        for _ in site.watching():
            time.sleep(POLL)
            site.scrape()
        began = time.monotonic()
        recoveries = inflict(site, draw(count, random.Random(seed)))
        print(f"{count} faults in {time.monotonic() - began:.0f} s, seed {seed}. Seconds to recover:")
        for kind in sorted(recoveries):
            print(f"  {kind:<15}{len(recoveries[kind]):>4} times: {spread(recoveries[kind], 1)}")
        site.live.process.terminate()
        site.live.process.wait()
        decided, delivered = site.decided(), site.delivered()
        lost = {event["id"] for event in decided} - delivered
        crashes = site.live.log.read_text().split("Traceback")[1:]
        print(
            f"alerts: {len(decided)} decided, {len(delivered)} delivered, {len(lost)} lost, {len(site.doubled)} doubled"
        )
        twice = repeats(decided)
        print(
            f"visits that alerted twice: {twice}; crashes of the daemon's own: {len(crashes)}", *crashes[:1], sep="\n"
        )
        raise SystemExit(bool(lost or site.doubled or twice or crashes or not decided))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="?", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    main(arguments.faults, arguments.seed)
