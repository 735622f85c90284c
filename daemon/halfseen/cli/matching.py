"""The commands that look for listed people."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from halfseen.cli.options import (
    ConfigFile,
    Detector,
    Embedder,
    Json,
    Matchers,
    Rate,
    Watchlist,
    check_writable,
    settings,
)


def demo(
    out: Annotated[Path, Option(metavar="OUT.mp4", help="Where to leave the annotated video.")] = Path(
        "halfseen-demo.mp4"
    ),
    detector: Annotated[str, Option(metavar="FILE|builtin")] = "builtin",
    embedder: Annotated[str, Option(metavar="FILE|none")] = "none",
    matchers: Matchers = None,
    rate: Rate = None,
) -> None:
    """Run the whole daemon on a generated clip, with a private Redis."""
    from halfseen.demo.show import show

    check_writable(out)
    show(settings(None, detector, embedder, matchers, rate), out)


def run(
    config: Annotated[Path, Option(metavar="FILE", help="The cameras and the other settings.")],
    detector: Detector = None,
    embedder: Embedder = None,
    matchers: Matchers = None,
    rate: Rate = None,
) -> None:
    """Watch the cameras, and raise alerts into Redis, until stopped."""
    with suppress(KeyboardInterrupt):  # being stopped is how a daemon ends
        from halfseen.live import Daemon

        Daemon(settings(config, detector, embedder, matchers, rate)).run()


def replay(
    videos: Annotated[list[Path], Argument(metavar="VIDEO...")],
    watchlist: Watchlist = None,
    as_json: Json = False,
    redis: Annotated[str | None, Option(metavar="URL", help="Also publish the alerts to this Redis.")] = None,
    annotate: Annotated[Path | None, Option(metavar="OUT.mp4", help="Write the video, named and blurred.")] = None,
    config: ConfigFile = None,
    detector: Detector = None,
    embedder: Embedder = None,
    matchers: Matchers = None,
    rate: Rate = None,
) -> None:
    """Search recordings, as fast as they can be read."""
    from halfseen.alerts.events import AlertEvent
    from halfseen.replay import Replay

    if annotate:
        check_writable(annotate)
    for event in Replay(
        settings(config, detector, embedder, matchers, rate), videos, watchlist, redis, annotate
    ).alerts():
        print(event if as_json else AlertEvent.model_validate_json(event).describe(), flush=True)


def identify(
    photos: Annotated[list[Path], Argument(metavar="PHOTO_OR_DIR...")],
    watchlist: Watchlist = None,
    as_json: Json = False,
    config: ConfigFile = None,
    detector: Detector = None,
    embedder: Embedder = None,
    matchers: Matchers = None,
    rate: Rate = None,
) -> None:
    """Name the best candidates for each face in photos."""
    from halfseen.studies.identify import identify_photos

    if not identify_photos(settings(config, detector, embedder, matchers, rate), photos, watchlist, as_json=as_json):
        raise Exit(1)
