import json
import os
import subprocess
import sys

import pytest

from halfseen.demo.clip import HOPPER
from support import NO_DOWNLOAD, ROOT


def test_a_wheel_and_a_git_install_run_outside_the_checkout(clip, hopper_list, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*words):
        done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def replayed():
        return json.loads(run("venv/bin/halfseen", "replay", clip, "--watchlist", hopper_list, "--json", *NO_DOWNLOAD))

    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "wheel", "--no-deps", ROOT)
    run("venv/bin/pip", "install", "--no-compile", "--constraint", ROOT / "requirements.lock", *tmp_path.glob("*.whl"))
    assert replayed()["person"]["name"] == HOPPER.name
    run("venv/bin/pip", "uninstall", "--yes", "halfseen")
    run("venv/bin/pip", "install", f"git+file://{ROOT}")
    assert replayed()["person"]["name"] == HOPPER.name
