"""Helpers that tests and benchmarks share."""

import csv
import json
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from halfseen_workers.geometry import overlap

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
CROWD = SHARED / "data" / "video" / "chokepoint_crowd.mp4"
CROWD_RATE = 30
COMMAND = [sys.executable, "-m", "halfseen"]
NO_DOWNLOAD = ["--detector", "builtin", "--embedder", "none"]


def halfseen(*words, status=0, timeout=300, **options):
    done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_lines(*words, **options):
    return [json.loads(line) for line in halfseen(*words, "--json", **options).stdout.splitlines()]


def refusal(*words):
    """The one line with which a command gives up."""
    done = halfseen(*words, status=1)
    assert done.stdout == ""
    (line,) = done.stderr.splitlines()
    return line


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def log_message(self, *arguments):
        pass


@contextmanager
def http_server(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def crowd_watchlist(folder):
    """The crowd clip's 12 listed people among 300 from LFW."""
    shutil.copytree(CROWD.with_name("chokepoint_crowd_people") / "listed", folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    for person in sorted((SHARED / "data" / "lfw" / "dev").iterdir())[:300]:
        (folder / person.name).mkdir()
        shutil.copyfile(min(person.iterdir()), folder / person.name / "1.jpg")
    return folder


def judge_crowd(alerts):
    """The names of right alerts and of wrong ones.

    Right is a name of the clip's whose box is on that person, or on a face that the labels leave out,
    such as a reflection, while that person is in the hall.
    """
    with CROWD.with_suffix(".csv").open() as file:
        rows = np.array([[float(value) for value in row.values()] for row in csv.DictReader(file)])
    rows = rows[rows[:, 6] == 1]
    right, wrong = [], []
    for alert in alerts:
        name, distance = alert["person"]["name"], abs(rows[:, 0] - alert["media_time"] * CROWD_RATE)
        near = rows[distance <= 2]
        under = near[overlap(near[:, 2:6], np.array([alert["box"]]))[:, 0] > 0.25, 1]
        candidates = under if len(under) else rows[distance <= CROWD_RATE, 1]
        (right if name.isdigit() and int(name) in candidates else wrong).append(name)
    return right, wrong
