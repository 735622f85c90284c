"""Live RTSP cameras of the `lobby` scene: visits found, memory, CPU, drops and delay. Nothing else should be running.

Each camera plays the scene in a loop from a different moment, for long enough to show every visit whole.
"""

import argparse
import json
import time
from datetime import datetime

from bench import halfseen, scene

import psutil
import redis

from daemons import daemon
from halfseen.demo.private_redis import private_redis
from rig import MODELS, Rig, each_process, listed, megabytes, spread, totals
from support import eventually

LONGEST_VISIT = 8.0  # seconds


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def main(count: int) -> None:
    lobby = scene("lobby")
    truth = json.loads((lobby / "truth.json").read_text())
    video, length = lobby / "scene.mp4", truth["seconds"]
    with Rig(lobby / "watchlist") as rig:
        replayed = [json.loads(line) for line in halfseen("replay", video, *MODELS).stdout.splitlines()]
        expected = {event["person"]["name"] for event in replayed if event["type"] == "alert"}
        url, cameras, heard = rig.enter_context(private_redis(rig.folder)), rig.cameras(count), []
        subscriber = redis.from_url(url).pubsub(ignore_subscribe_messages=True)
        subscriber.subscribe(**{"halfseen:alerts": lambda message: heard.append((time.time(), message["data"]))})
        listening = subscriber.run_in_thread(sleep_time=1, daemon=True)
        rig.callback(listening.join)
        rig.callback(listening.stop)
        for number, camera in enumerate(cameras.values()):
            rig.play(video, camera, number * length / count)
        live = rig.enter_context(daemon(rig.folder, url, cameras, MODELS))
        # Slowly: reading the metrics without a pause would take CPU from the cameras that are running.
        eventually(lambda: time.sleep(1) or len(totals(live, "frames_total", "camera")) == count, 180)

        began, since, frames = time.monotonic(), time.time(), live.metric("frames_total")
        before, memory = each_process(live, cpu_seconds), []
        psutil.cpu_percent()
        while time.monotonic() - began < length + LONGEST_VISIT:
            time.sleep(4)
            memory.append(each_process(live, megabytes))
        seconds, busy = time.monotonic() - began, psutil.cpu_percent()
        cores = {stage: (used - before[stage]) / seconds for stage, used in each_process(live, cpu_seconds).items()}

        alerts = [(when, event) for when, text in heard if (event := json.loads(text))["type"] == "alert"]
        found = {(event["camera"], event["person"]["name"]) for _, event in alerts}
        right = sum(name in expected for _, name in found)
        wrong = sum(name not in {visit["name"] for visit in truth["visits"]} for _, name in found)
        decided = [(when, datetime.fromisoformat(event["time"]).timestamp()) for when, event in alerts]
        delays = [1000 * (when - arrival) for when, arrival in decided]
        running = [1000 * (when - arrival) for when, arrival in decided if arrival > since]
        most = max(memory, key=lambda by_stage: sum(by_stage.values()))
        rate = (live.metric("frames_total") - frames) / seconds
        print(f"{count} cameras for {seconds:.0f} s: {rate:.0f} frames a second")
        print(f"visits: {right} of the {count * len(expected)} that a replay finds; {len(found) - right - wrong} more")
        print(f"people named who are not in the scene: {wrong}")
        print(f"from the deciding frame to the subscriber, ms, over {len(running)} alerts: {spread(running, 0)}")
        print(f"  with those from before every camera was running, over {len(delays)}: {spread(delays, 0)}")
        print(f"memory (PSS), MB, at most: {sum(most.values()):.0f} ({listed(most)})")
        print(f"cores: {sum(cores.values()):.2f} ({listed(cores, 2)})")
        print(f"the machine, with the cameras and their server: {busy:.0f}% of {psutil.cpu_count()} cores")
        print(f"dropped, start-up included: {listed(totals(live, 'drops_total', 'stage'))}")
        print(f"shed, start-up included: {listed(totals(live, 'shed_total', 'step'))}")
        print(f"replaced: {listed(totals(live, 'restarts_total', 'stage'))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", nargs="?", type=int, default=12)
    main(parser.parse_args().cameras)
