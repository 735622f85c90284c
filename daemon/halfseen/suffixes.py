"""Which files count as video, by their names. Asking loads no decoder."""

from halfseen_workers import photos

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dav", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"),
    *(".mxf", ".ogv", ".ts", ".webm", ".wmv", ".264", ".265", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"),
}
FOOTAGE_SUFFIXES = photos.SUFFIXES | VIDEO_SUFFIXES
