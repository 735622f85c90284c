"""Opens files, RTSP, HTTP and V4L2, and turns their frames into pictures."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange

from halfseen.cameras.packets import Packets
from halfseen_workers.arrays import Image
from halfseen_workers.errors import InputError
from halfseen_workers.picture import Picture

TIMEOUTS = (5.0, 5.0)  # seconds to open and to read; PyAV gives up after twice as long
MOST_PIXELS = 8192 * 4320


def is_device(url: str) -> bool:
    return url.startswith("/dev/") and (not os.path.exists(url) or stat.S_ISCHR(os.stat(url).st_mode))


def is_live(url: str) -> bool:
    return "://" in url or is_device(url)


@contextmanager
def open_video(url: str, name: str) -> Iterator[InputContainer]:
    """Errors give `name` and never the URL or PyAV's own message, which hold the password."""
    try:
        with _open(url) as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise InputError(f"{name}: has no video that can be decoded")
            if container.streams.video[0].disposition & Disposition.attached_pic:
                raise InputError(f"{name}: has no video, only a cover picture")
            decoder = container.streams.video[0].codec_context
            check_size(decoder, name)
            decoder.thread_count = 1
            yield container
    except av.InvalidDataError:
        raise InputError(f"{name}: not a video that can be read") from None
    except av.ExitError:
        raise InputError(f"{name}: no answer in time") from None
    except av.FFmpegError as error:
        raise InputError(f"{name}: {error.strerror}") from None


def check_video(path: str) -> None:
    """Refuse a file now that a reader could not open later."""
    with open_video(path, path) as container:
        if not any(coded.packet.is_keyframe for coded in Packets(container, lambda warning: None)):
            raise InputError(f"{path}: has no frame that can be decoded")


def check_size(decoder: av.VideoCodecContext, name: str) -> None:
    if decoder.width * decoder.height > MOST_PIXELS:
        raise InputError(f"{name}: its frames of {decoder.width} x {decoder.height} are past the limit of 8K")


def _open(url: str) -> InputContainer:
    if is_device(url):
        return av.open(url, format="video4linux2", timeout=TIMEOUTS)
    if "://" in url:
        options = {
            "rtsp_transport": "tcp",
            "allowed_media_types": "video",
            "analyzeduration": "500000",
            "fpsprobesize": "0",
        }
        deadline = time.monotonic() + TIMEOUTS[0]
        try:
            return av.open(url, container_options=options, timeout=TIMEOUTS, metadata_errors="ignore")
        except av.InvalidDataError:
            if time.monotonic() < deadline:
                raise
            raise av.ExitError(0, "timed out") from None  # FFmpeg takes RTSP's silence for a malformed reply
    return av.open(f"file:{url}", metadata_errors="ignore")


def to_picture(frame: av.VideoFrame) -> Picture:
    """The decoder's own planes, upright, with no copy in the usual case."""
    turns = round(frame.rotation / 90)
    if frame.format.name not in ("yuv420p", "yuvj420p"):
        frame = frame.reformat(format="yuv420p", dst_color_range=ColorRange.JPEG, threads=1)
    luma, blue, red = (np.rot90(_pixels(plane), turns) for plane in frame.planes)
    return Picture(luma, blue, red, full_range=frame.color_range == ColorRange.JPEG or frame.format.name == "yuvj420p")


def _pixels(plane: VideoPlane) -> Image:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]
