"""Cameras and recordings. A frame passes through video, packets, feed or recording, picking and decoder."""

from halfseen.cameras.frames import first_frames, timed_frames
from halfseen.cameras.recording import sampled_frames
from halfseen.cameras.video import check_video, is_live, open_video, to_picture

__all__ = ["check_video", "first_frames", "is_live", "open_video", "sampled_frames", "timed_frames", "to_picture"]
