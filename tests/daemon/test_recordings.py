"""Recordings as they come, and the sampling that skips frames, each against plain decoding."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from time import sleep

import numpy as np
import pytest

from footage import H264, cut_short, encode, ffmpeg, moving, plainly_decoded, read, remuxed
from halfseen.cameras import check_video, first_frames, open_video, sampled_frames, to_picture
from halfseen.cameras.decoder import Decoder
from halfseen.cameras.frames import runs, uncounted, warner
from halfseen.cameras.packets import Packets
from halfseen.cameras.picking import pick
from halfseen_workers.errors import InputError

H265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=50:scenecut=0"
FORMS = {
    "camera.mp4": f"{H264} -bf 0 -g 50",
    "b_frames.mov": f"{H264} -g 50",
    "b_frames.mkv": f"{H264} -g 50",
    "b_frames.avi": f"{H264} -g 50",
    "b_frames.h264": f"{H264} -g 50",
    "open_gop.ts": f"{H264} -g 50 -x264-params open-gop=1",
    "intra_refresh.ts": f"{H264} -bf 0 -g 50 -intra-refresh 1",
    "all_intra.mkv": f"{H264} -g 1",
    "raw.h264": f"{H264} -bf 0 -g 50",
    "grey.mp4": f"{H264} -bf 0 -g 50 -pix_fmt gray",
    "h265.mp4": H265,
    "camera.hevc": f"{H265}:bframes=0:open-gop=0",
    "raw.mjpeg": "-c:v mjpeg",
    "mjpeg.avi": "-c:v mjpeg -pix_fmt yuvj422p",
    "mpeg4.avi": "-c:v mpeg4 -g 50 -bf 2",
    "mpeg2.mpg": "-c:v mpeg2video -g 15 -bf 2",
}


def samples(path, threads=1, rate=5, counts=None):
    count = Counter() if counts is None else counts
    *frames, last = sampled_frames(str(path), 0, rate, lambda what, amount: count.update({what: amount}), threads)
    assert last.picture is None
    assert last.time > frames[-1].time
    return frames


def assert_exact(timed, reference, rate=25):
    for time, picture in timed:
        assert np.array_equal(picture.luma, reference[round(time * rate)]), time


def pictures(frames):
    return [(frame.time, frame.picture) for frame in frames]


@pytest.fixture
def decodings(monkeypatch):
    """The time of each packet that is given to a decoder."""
    times, decode = [], Decoder.decode
    monkeypatch.setattr(
        Decoder, "decode", lambda self, coded, **more: times.append(coded.time) or decode(self, coded, **more)
    )
    return times


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_its_exact_frames_on_any_number_of_threads(name, tmp_path, caplog):
    path = moving(tmp_path / name, FORMS[name])
    reference, every = plainly_decoded(path), read(path)
    assert [time for time, _ in every] == pytest.approx(np.arange(150) / 25, abs=1e-3)
    assert_exact(every, reference)
    alone, shared = samples(path), samples(path, 3, counts=(counts := Counter()))
    times = [frame.time for frame in alone]
    assert [frame.time for frame in shared] == times
    assert set(times) <= {time for time, _ in every}
    assert 30 <= len(times) <= 35
    assert 0 < np.diff(times).min() <= np.diff(times).max() < 0.201
    assert_exact(pictures(alone + shared), reference)
    assert (counts, caplog.text) == ({"frames": 150}, "")


@pytest.mark.parametrize("rate", [3, 7, 15, 29.97])
def test_five_frames_a_second_are_sampled_at_any_rate(rate, tmp_path):
    assert len(samples(moving(tmp_path / "a.mp4", rate=rate, seconds=8))) == pytest.approx(8 * min(rate, 5), rel=0.1)


def test_a_variable_rate_keeps_its_times(tmp_path, caplog):
    path = moving(tmp_path / "a.mkv", rf"-vf select=lt(t\,1)+gte(t\,4)+not(mod(n\,10)) -fps_mode vfr {H264} -bf 0")
    times = [frame.time for frame in samples(path)]
    assert times[:7] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1.2, 1.6])
    assert (times[-1], caplog.text) == (pytest.approx(5.8), "")


@pytest.mark.parametrize("name", ["camera.mp4", "camera.hevc", "raw.mjpeg"])
def test_a_hurry_spreads_the_decoding_and_changes_no_sample(name, tmp_path, decodings):
    path = moving(tmp_path / name, FORMS[name])

    def picked(hurry):
        """The samples, and how many packets had been decoded as each one was read."""
        decodings.clear()
        with open_video(str(path), name) as container:
            packets, marks = Packets(container, print), []
            decoder = Decoder(packets, name, uncounted, print)
            read = (marks.append(len(decodings)) or coded for coded in packets)
            chosen = [
                (coded.time, to_picture(frame))
                for _, run in runs(read)
                for coded, frame in pick(run, decoder, 0.2, lambda *frames: False, lambda: hurry)
            ]
        return chosen, marks

    (usual, waited), (hurried, spread) = picked(False), picked(True)
    assert [time for time, _ in hurried] == [time for time, _ in usual]
    assert_exact(hurried, plainly_decoded(path))
    assert np.diff(spread).max() == 1
    assert waited[-1] <= spread[-1] <= waited[-1] + 4  # until keyframes are known to be regular


def test_the_frames_after_the_last_sample_before_a_keyframe_are_not_decoded(tmp_path, decodings):
    samples(moving(tmp_path / "a.mp4"))
    assert len(decodings) == 3 * 46


@pytest.mark.parametrize("keyframes", [10, 25, 50, 60])
def test_a_still_scene_is_decoded_less_and_a_visit_of_one_second_keeps_three_exact_samples(keyframes, tmp_path):
    starts = range(100, 100 + 61 * 20, 61)  # at every phase between keyframes

    def image(number):
        scene = np.full((64, 96), 90)
        for start in starts:
            if 0 <= number - start < 25:
                scene[16:48, 2 * (number - start) :][:, :24] = 200
        return scene

    path = encode(tmp_path / "a.mp4", map(image, range(starts[-1] + 50)), g=keyframes)
    frames = samples(path)
    assert [frame.time for frame in samples(path, 2)] == [frame.time for frame in frames]
    assert_exact(pictures(frames), plainly_decoded(path))
    assert all(sum(0 <= round(25 * frame.time) - start < 25 for frame in frames) >= 3 for start in starts)
    assert np.diff([frame.time for frame in frames]).max() < 1.45  # a track outlives the time between sweeps


def test_a_still_scene_rests_before_each_keyframe(tmp_path, decodings):
    samples(encode(tmp_path / "a.mp4", [np.full((64, 96), 90)] * 200, g=50))
    assert [sum(2 * run <= time < 2 * run + 2 for time in decodings) for run in range(3)] == [46, 36, 36]


@pytest.mark.parametrize("suffix", ["ts", "h264"])
@pytest.mark.parametrize("b_frames", [0, 2])
def test_files_joined_end_to_end_may_change_size_and_start_their_clock_again(suffix, b_frames, tmp_path):
    options = f"{H264} -bf {b_frames} -g 25" + " -mpegts_flags initial_discontinuity" * (suffix == "ts")
    parts = [moving(tmp_path / f"{size}.{suffix}", options, size, seconds=2) for size in ("320x180", "160x120")]
    (path := tmp_path / f"joined.{suffix}").write_bytes(b"".join(part.read_bytes() for part in parts))
    for frames in (samples(path), samples(path, 2)):
        assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 5, abs=1e-3)
        assert_exact(pictures(frames), plainly_decoded(parts[0]) + plainly_decoded(parts[1]))


def test_a_clip_cut_between_keyframes_starts_where_it_was_cut(tmp_path, caplog):
    whole = moving(tmp_path / "whole.mp4", FORMS["b_frames.mov"])
    ffmpeg("-ss", 1, "-i", whole, "-c", "copy", tmp_path / "cut.mp4")
    frames = samples(tmp_path / "cut.mp4")
    assert (frames[0].time, caplog.text) == (0, "")
    assert_exact(pictures(frames), plainly_decoded(whole)[25:])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_pixels_are_made_square(suffix, tmp_path):
    path = moving(tmp_path / f"a.{suffix}", f"-vf setsar=2 {H264}", "160x180", seconds=1)
    assert samples(path)[0].picture.luma.shape == (180, 320)


def test_the_container_overrules_the_codec_on_the_shape_of_pixels(tmp_path):
    plain = moving(tmp_path / "a.mp4", H264, "160x180", seconds=1)
    ffmpeg("-i", plain, "-c", "copy", "-aspect", "16:9", tmp_path / "b.mkv")
    assert samples(tmp_path / "b.mkv")[0].picture.luma.shape == (180, 320)


def test_pixels_are_made_square_before_the_picture_is_turned(tmp_path):
    plain = moving(tmp_path / "a.mp4", f"-vf setsar=2 {H264}", "160x180", seconds=1)
    remuxed(plain, tmp_path / "c.mp4", lambda number, packet: packet, degrees=90)
    assert samples(tmp_path / "c.mp4")[0].picture.luma.shape == (320, 180)


@pytest.mark.parametrize("name", ["camera.mp4", "b_frames.mkv", "b_frames.avi", "mjpeg.avi", "open_gop.ts", "raw.h264"])
def test_a_truncated_file_gives_what_is_readable_and_a_warning(name, tmp_path, caplog):
    path = moving(tmp_path / name, FORMS[name] + " -movflags +faststart" * name.endswith("mp4"))
    reference = plainly_decoded(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    frames = samples(path, 2)
    assert 2.8 < frames[-1].time < 4
    assert_exact(pictures(frames), reference)
    assert 1 <= len(caplog.messages) == len(set(caplog.messages))
    assert all(message.startswith(str(path)) for message in caplog.messages)


def test_threads_that_meet_the_same_fault_together_warn_once(caplog, monkeypatch):
    monkeypatch.setattr(caplog.handler, "filters", [lambda record: sleep(0.05) or True])  # a slow terminal
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(warner("door.avi"), ["truncated"] * 4))
    assert caplog.messages == ["door.avi: truncated"]


@pytest.mark.parametrize(("name", "harm"), [("camera.mp4", "part"), ("camera.mp4", "whole"), ("camera.hevc", "whole")])
@pytest.mark.parametrize("lost", [50, 60])
def test_frames_that_a_lost_packet_spoils_are_left_out(name, lost, harm, tmp_path, caplog):
    sound = moving(tmp_path / "sound.ts", FORMS[name])
    harmed = cut_short if harm == "part" else lambda packet: None
    path = remuxed(sound, tmp_path / "a.ts", lambda number, packet: harmed(packet) if number == lost else packet)
    frames = samples(path, counts=(counts := Counter()))
    assert_exact(pictures(frames), plainly_decoded(sound))
    assert [frame.time for frame in frames][-10:] == pytest.approx(4 + np.arange(10) / 5)
    assert [frame.time for frame in samples(path, 2)] == [frame.time for frame in frames]
    assert counts["damaged_frames"] >= 8
    assert "damaged video" in caplog.text


@pytest.mark.parametrize("threads", [1, 2])
def test_frames_past_8k_are_refused_at_the_start_or_later(threads, tmp_path):
    huge = encode(tmp_path / "huge.h264", [np.zeros((4400, 8192), np.uint8)], preset="ultrafast")
    (path := tmp_path / "later.h264").write_bytes(moving(tmp_path / "a.h264").read_bytes() + huge.read_bytes())
    with pytest.raises(InputError, match="8192 x 4400 are past the limit of 8K"):
        check_video(str(huge))
    frames = sampled_frames(str(path), 0, 5, threads=threads)
    assert [next(frames).time for _ in range(30)][-1] == pytest.approx(5.8)
    with pytest.raises(InputError, match="8192 x 4400 are past the limit of 8K"):
        next(frames)


def test_a_cover_picture_is_not_video(tmp_path):
    cover = moving(tmp_path / "cover.png", "-frames:v 1")
    ffmpeg(
        "-f",
        "lavfi",
        "-i",
        "sine=d=1",
        "-i",
        cover,
        "-c:v",
        "copy",
        "-disposition:v",
        "attached_pic",
        tmp_path / "a.m4a",
    )
    with pytest.raises(InputError, match="has no video"):
        check_video(str(tmp_path / "a.m4a"))


def test_stopping_early_leaves_no_thread(tmp_path):
    before, frames = (
        threading.enumerate(),
        sampled_frames(str(moving(tmp_path / "a.mp4", seconds=40)), 0, 25, threads=2),
    )
    next(frames)
    assert set(threading.enumerate()) > set(before)
    frames.close()
    assert set(threading.enumerate()) <= set(before)


def test_the_first_frames_come_five_a_second(tmp_path):
    path = str(moving(tmp_path / "a.mp4"))
    assert [time for time, _ in first_frames(path, "door", 0)] == [0]
    assert [time for time, _ in first_frames(path, "door", 1)] == pytest.approx(np.arange(6) / 5)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_longer_sound_and_a_late_start_are_no_truncation(suffix, tmp_path, caplog):
    sources = ("-i", moving(tmp_path / "a.mp4", seconds=2), "-f", "lavfi", "-i", "sine=d=5")
    ffmpeg(*sources, "-c:v", "copy", "-output_ts_offset", 3 * (suffix != "avi"), path := tmp_path / f"b.{suffix}")
    assert (samples(path)[-1].time, caplog.text) == (pytest.approx(1.9, abs=0.2), "")


@pytest.mark.parametrize("name", ["camera.mp4", "b_frames.mkv", "b_frames.avi", "open_gop.ts", "camera.hevc"])
def test_any_damage_gives_rising_samples_or_a_refusal_on_any_number_of_threads(name, tmp_path):
    def outcome(threads):
        try:
            return [frame.time for frame in sampled_frames(str(path), 0, 5, threads=threads)]
        except InputError as error:
            return str(error)

    sound = np.fromfile(path := moving(tmp_path / name, FORMS[name], "96x64"), np.uint8)
    for seed in range(12):
        rng, damaged = np.random.default_rng(seed), sound.copy()
        damaged[rng.integers(len(sound), size=20)] = rng.integers(256, size=20)
        damaged.tofile(path)
        assert (times := outcome(1)) == outcome(2), seed
        assert isinstance(times, str) or (np.diff(times) > 0).all(), seed
