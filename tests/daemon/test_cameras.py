import subprocess

import av
import numpy as np
import pytest

from halfseen.cameras import open_video, timed_frames, to_picture
from halfseen.demo.clip import COLLINS
from halfseen_workers.errors import InputError
from halfseen_workers.photos import read_photo
from support import Handler, http_server, program


def read(url):
    with open_video(str(url), "door") as video:
        return [(time, to_picture(frame)) for time, frame in timed_frames(video, "door")]


def whole(picture):
    height, width = picture.luma.shape
    return picture.reduced((0, 0, width, height), (width, height), colour=True)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuvj420p", "yuv444p", "yuyv422", "yuv420p10le", "rgb24"])
def test_colours_survive_any_pixel_format(pixels):
    photo = np.ascontiguousarray(read_photo(COLLINS.path)[:301, :250])
    picture = to_picture(av.VideoFrame.from_ndarray(photo, format="bgr24").reformat(format=pixels))
    assert np.abs(whole(picture).astype(int) - photo).mean() < 2.5
    crop = picture.cut(np.array([[1.0, 0, 10], [0, 1, -50]]), (100, 100))
    assert np.abs(crop[:, 12:].astype(int) - photo[50:150, 2:90]).mean() < 2.5
    assert crop[:, :8].max() == 0


def test_every_sample_format_has_rising_time_from_zero(shared):
    videos = [path for path in (shared / "data/formats/video").iterdir() if "audio" not in path.name]
    assert len(videos) == 6
    for path in videos:
        times = [time for time, _ in read(path)]
        assert times[0] == 0
        assert 0 < np.diff(times).min() <= np.diff(times).max() < 0.5


def test_a_rotated_video_is_upright(shared, tmp_path):
    source = shared / "data/formats/video/sample_portrait.mp4"
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-i", source, "-frames:v", "1", tmp_path / "first.png"], check=True
    )
    assert np.abs(whole(read(source)[0][1]).astype(int) - read_photo(tmp_path / "first.png")).mean() < 6


def test_a_stream_without_timestamps_keeps_its_rate(clip, tmp_path):
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", clip, "-c", "copy", tmp_path / "raw.h264"], check=True)
    assert read(tmp_path / "raw.h264")[-1][0] == pytest.approx(read(clip)[-1][0], abs=0.01)


def test_a_refusal_names_the_camera_and_not_its_password():
    class Locked(Handler):
        def do_GET(self):
            self.send_error(401)

    with http_server(Locked) as url, pytest.raises(InputError) as error:
        read(url.replace("//", "//admin:hunter2@"))
    assert str(error.value).startswith("door: Server returned 401")
    assert "hunter2" not in str(error.value)
    assert error.value.__suppress_context__


def test_a_device_is_opened_through_v4l2():
    with pytest.raises(InputError, match="door: Inappropriate ioctl for device"):
        read("/dev/null")
