"""List one person, start the daemon, and listen as a subscriber would."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import redis

from halfseen.alerts.broker import NAME
from halfseen.alerts.events import AlertEvent
from halfseen.config import Config
from halfseen.demo.clip import COLLINS, HOPPER, Walk, write_clip
from halfseen.demo.private_redis import private_redis, running
from halfseen_workers.errors import InputError

WALKS = [Walk(COLLINS, 0.5, 4, 0.3), Walk(HOPPER, 2.5, 4, 0.68, masked=True)]
CLIP_SECONDS, PATIENCE = 7.0, 120.0
HALFSEEN = (sys.executable, "-P", "-m", "halfseen")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def show(config: Config, out: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="halfseen-demo-") as name, private_redis(folder := Path(name)) as url:
        clip, settings = folder / "hall.mp4", folder / "halfseen.toml"
        env = os.environ | {"HALFSEEN_STATE_DIR": str(folder / "state")}  # never the user's own list

        def halfseen(*words: str | Path) -> None:
            if subprocess.run(
                [*HALFSEEN, *words, "--config", settings], env=env, stdout=subprocess.DEVNULL, check=False
            ).returncode:
                raise SystemExit(1)  # it has said why

        print(f"1. Filming {COLLINS.name}, and {HOPPER.name} in a mask. Only {HOPPER.name} is listed.", flush=True)
        write_clip(clip, WALKS, CLIP_SECONDS)
        settings.write_text(_toml(config, url), encoding="utf-8")
        halfseen("watchlist", "add", HOPPER.name, HOPPER.path)

        print(f"2. Starting the daemon, and subscribing to {NAME}.", flush=True)
        with redis.Redis.from_url(url).pubsub(ignore_subscribe_messages=True) as subscriber:
            subscriber.subscribe(NAME)
            with running(*HALFSEEN, "run", "--config", settings, env=env) as daemon:
                _print_alerts(subscriber, daemon)

        print("3. Replaying the clip, to name the listed face and blur the other.", flush=True)
        halfseen("replay", clip, "--annotate", out)
        print(f"The annotated video is {out.absolute()}")


def _print_alerts(subscriber: redis.client.PubSub, daemon: "subprocess.Popen[bytes]") -> None:
    deadline, heard = time.monotonic() + PATIENCE, False
    while time.monotonic() < deadline and daemon.poll() is None:
        if message := subscriber.get_message(timeout=0.2):
            event = AlertEvent.model_validate_json(message["data"])
            print(f"\nThe subscriber received:\n{message['data'].decode()}\n\nALERT  {event.describe()}\n", flush=True)
            deadline, heard = time.monotonic() + CLIP_SECONDS - event.media_time + 0.5, True
    if not heard:
        raise InputError("the daemon raised no alert")


def _toml(config: Config, redis_url: str) -> str:
    settings = {
        "false_alert_rate": config.false_alert_rate,
        "matchers": config.matchers,
        "models.detector": config.models.detector,
        "models.embedder": config.models.embedder,
        "redis.url": redis_url,
        "metrics.listen": f"127.0.0.1:{free_port()}",
    }
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items() if value is not None]
    return "\n".join([*lines, "[[cameras]]", 'name = "hall"', 'url = "hall.mp4"'])
