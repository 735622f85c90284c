import json
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from datetime import datetime

import av
import cv2
import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from halfseen.alerts.broker import Broker
from halfseen.demo.clip import COLLINS, HOPPER, RATE
from halfseen.demo.private_redis import private_redis, running
from halfseen.demo.show import free_port
from support import COMMAND, CROWD, NO_DOWNLOAD, Handler, eventually, halfseen, http_server, program


class Daemon:
    def __init__(self, process, port, log):
        self.process, self.port, self.log = process, port, log

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}") as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            assert self.process.poll() is None, self.log.read_text()
            return 0, ""

    def samples(self):
        return [
            sample for family in text_string_to_metric_families(self.get("/metrics")[1]) for sample in family.samples
        ]

    def metric(self, name, **labels):
        return sum(
            each.value
            for each in self.samples()
            if each.name == f"halfseen_{name}" and each.labels.items() >= labels.items()
        )

    def worker(self, stage):
        return next(child for child in psutil.Process(self.process.pid).children() if stage in child.cmdline())


@contextmanager
def daemon(folder, redis_url, cameras, options=NO_DOWNLOAD):
    port, config, log = free_port(), folder / "site.toml", folder / "log.txt"
    entries = "".join(f"[[cameras]]\nname = '{name}'\nurl = '{url}'\n" for name, url in cameras.items())
    config.write_text(f"[redis]\nurl = '{redis_url}'\n[metrics]\nlisten = '127.0.0.1:{port}'\n{entries}")
    with (
        log.open("w") as errors,
        subprocess.Popen([*COMMAND, "run", "--config", config, *options], stderr=errors) as process,
    ):
        try:
            yield Daemon(process, port, log)
        finally:
            children = psutil.Process(process.pid).children() if process.poll() is None else []
            process.terminate()
    assert process.returncode == 0
    assert "Traceback" not in log.read_text()
    assert not [child for child in children if child.is_running()]


def stream(redis_url):
    return [json.loads(fields[b"event"]) for _, fields in redis.from_url(redis_url).xrange("halfseen:alerts")]


def names(redis_url):
    return [event["person"]["name"] for event in stream(redis_url)]


@pytest.fixture
def mjpeg_camera(clip):
    """An HTTP camera before which both people stand, swaying."""
    with av.open(str(clip)) as video:
        frames = [
            cv2.imencode(".jpg", frame.to_ndarray(format="bgr24"))[1].tobytes() for frame in video.decode(video=0)
        ][30:44]

    class Camera(Handler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for frame in (frames + frames[::-1]) * 100:
                    self.wfile.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(frame), frame)
                    )
                    time.sleep(1 / RATE)

    with http_server(Camera) as url:
        yield url + "/video"


@pytest.fixture
def hopper_listed():
    halfseen("watchlist", "add", HOPPER.name, HOPPER.path, *NO_DOWNLOAD)


def test_the_crowd_goes_from_an_rtsp_server_to_a_redis_subscriber(models, crowd_list, redis_url, tmp_path):
    mediamtx, ffmpeg, port = program("mediamtx"), program("ffmpeg"), free_port()
    url = f"rtsp://127.0.0.1:{port}/cam"
    (tmp_path / "mediamtx.yml").write_text(
        f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n"
        "rtmp: false\nhls: false\nwebrtc: false\nsrt: false\npaths: {cam: {}}\n"
    )
    halfseen("watchlist", "import", crowd_list, *models)
    subscriber = redis.from_url(redis_url).pubsub()
    subscriber.subscribe("halfseen:alerts")
    with running(mediamtx, tmp_path / "mediamtx.yml"), daemon(tmp_path, redis_url, {"door": url}, models) as live:
        eventually(lambda: "retrying" in live.log.read_text())  # the camera is not there yet
        subprocess.run(
            [ffmpeg, "-v", "error", "-re", "-i", CROWD, "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", url],
            check=True,
        )
        eventually(lambda: "the stream ended" in live.log.read_text())
        time.sleep(1)
        heard = [
            json.loads(message["data"])
            for message in iter(subscriber.get_message, None)
            if message["type"] == "message"
        ]
        found = [event["person"]["name"] for event in heard]
        assert len(set(found)) == len(found) >= 10
        assert set(found) <= {folder.name for folder in crowd_list.iterdir() if folder.name.isdigit()}
        assert {(event["camera"], event["source"]) for event in heard} == {("door", "live")}
        assert stream(redis_url) == heard

        assert all(sample.name.startswith("halfseen_") for sample in live.samples())
        assert live.metric("alerts_total", camera="door") == len(heard)
        assert live.metric("frames_total", camera="door") > 500
        assert live.metric("faces_total", camera="door") > live.metric("tracks_total", camera="door") >= 20
        assert 0 < live.metric("last_frame_age_seconds", camera="door") < 30
        assert all(live.metric("looks_total", matcher=matcher) for matcher in ("modest", "mkd", "learned"))
        for stage in ("detection", "identity", "mkd", "fusion"):
            assert live.metric("stage_latency_seconds_count", stage=stage)
            series = {sample.name for sample in live.samples() if sample.labels.get("stage") == stage}
            assert {"halfseen_queue_depth", "halfseen_drops_total"} <= series


def test_a_file_is_played_once_in_real_time(hopper_listed, clip, redis_url, tmp_path):
    with daemon(tmp_path, redis_url, {"hall": clip}) as live:
        eventually(lambda: "the file has ended" in live.log.read_text())
        (event,) = stream(redis_url)
        assert 1 < event["media_time"] < 2.5
        assert eventually(lambda: live.metric("frames_total") == 68)
        assert live.get("/healthz")[0] == 200


def test_one_alert_a_visit_through_kills_and_list_changes(hopper_listed, mjpeg_camera, redis_url, tmp_path):
    with socket.socket() as dead:  # bound, and not listening
        dead.bind(("127.0.0.1", 0))
        cameras = {"gone": f"rtsp://admin:hunter2@127.0.0.1:{dead.getsockname()[1]}/a", "hall": mjpeg_camera}
        with daemon(tmp_path, redis_url, cameras) as live:
            eventually(lambda: names(redis_url))
            for stage in ("fusion", "detection", "identity", "mkd"):
                live.worker(stage).kill()
                eventually(lambda stage=stage: live.metric("restarts_total", stage=stage))
                looks = live.metric("looks_total", matcher="modest")
                eventually(lambda looks=looks: live.metric("looks_total", matcher="modest") > looks + 6)
            live.worker("identity").suspend()
            eventually(lambda: "identity worker 0 hangs" in live.log.read_text())
            halfseen("watchlist", "add", COLLINS.name, COLLINS.path, *NO_DOWNLOAD)
            eventually(lambda: len(names(redis_url)) > 1)
            assert names(redis_url) == [HOPPER.name, COLLINS.name]
            began = [
                datetime.fromisoformat(each["time"]).timestamp() - each["media_time"] for each in stream(redis_url)
            ]
            assert began[0] == pytest.approx(
                began[1], abs=0.3
            )  # MJPEG has no timestamps, and claims 25 frames a second
            health = eventually(lambda: (reply := live.get("/healthz"))[0] == 503 and "camera" in reply[1] and reply[1])
            assert json.loads(health)["faults"] == ["camera gone sends no frames"]
            commands = [child.cmdline() for child in psutil.Process(live.process.pid).children()]
            assert "hunter2" not in f"{live.log.read_text()}{live.get('/metrics')}{commands}"


def test_an_alert_waits_on_disk_for_redis_unless_its_person_is_erased(
    hopper_listed, mjpeg_camera, socket_folder, tmp_path
):
    url = f"unix://{socket_folder}/redis.sock"
    halfseen("watchlist", "add", COLLINS.name, COLLINS.path, *NO_DOWNLOAD)
    with daemon(tmp_path, url, {"hall": mjpeg_camera}) as live:
        eventually(lambda: live.metric("outbox_alerts") == 2)
        assert live.get("/healthz")[0] == 503
    halfseen("watchlist", "remove", COLLINS.name, "--yes")
    with private_redis(socket_folder), daemon(tmp_path, url, {"hall": mjpeg_camera}) as live:
        eventually(lambda: live.metric("looks_total", matcher="modest") > 8)
        assert names(url) == [HOPPER.name]  # and still the same visit
        assert live.get("/healthz")[0] == 200


def test_an_alert_sent_twice_stands_once(redis_url):
    for _ in range(2):
        Broker(redis_url).deliver("one", "{}")
    assert stream(redis_url) == [{}]
