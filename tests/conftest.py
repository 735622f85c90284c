import halfseen  # noqa: F401, I001  (first: it limits threads and switches off telemetry)

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from halfseen.demo.clip import COLLINS, HOPPER, Walk, write_clip
from halfseen.demo.private_redis import private_redis
from support import SHARED, Handler, crowd_watchlist, http_server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("HALFSEEN_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipping is not allowed here: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _no_model_hub():
    with http_server(Handler) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", url)
        yield


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("HALFSEEN_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the research data and test models in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def yunet(shared):
    return shared / "models" / "face_detection_yunet_2023mar.onnx"


@pytest.fixture(scope="session")
def mobilefacenet(shared):
    return shared / "models" / "mobilefacenet.onnx"


@pytest.fixture(scope="session")
def models(yunet, mobilefacenet):
    return ["--detector", yunet, "--embedder", mobilefacenet]


@pytest.fixture(scope="session")
def crowd_list(shared, tmp_path_factory):
    return crowd_watchlist(tmp_path_factory.mktemp("crowd") / "watchlist")


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Collins walks on the left from 0 s, and Hopper on the right from 1 s."""
    path = tmp_path_factory.mktemp("clip") / "hall.mp4"
    write_clip(path, [Walk(COLLINS, 0, 3, 0.3), Walk(HOPPER, 1, 3, 0.7)], 4.5)
    return path


@pytest.fixture(scope="session")
def hopper_list(tmp_path_factory):
    folder = tmp_path_factory.mktemp("list")
    (folder / HOPPER.name).mkdir()
    shutil.copy(HOPPER.path, folder / HOPPER.name)
    return folder


@pytest.fixture
def socket_folder():
    """pytest's own folders can be too long for a socket's path."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def redis_url(socket_folder):
    with private_redis(socket_folder) as url:
        yield url
