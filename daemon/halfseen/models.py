"""Which model files a command uses, and the download of the two defaults."""

import hashlib
import http.client
import logging
import os
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from halfseen.config import Config
from halfseen_workers.errors import InputError
from halfseen_workers.files import write_whole
from halfseen_workers.recipe import BUILTIN_DETECTOR, BUNDLE, MATCHERS, Recipe

log = logging.getLogger(__name__)

MOST_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Download:
    repository: str
    file: str
    sha256: str

    def path(self, state: Path) -> Path:
        return state / "models" / self.file


DEFAULTS = {
    "detector": Download(
        "opencv/face_detection_yunet",
        "face_detection_yunet_2023mar.onnx",
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    ),
    "embedder": Download(
        "opencv/face_recognition_sface",
        "face_recognition_sface_2021dec.onnx",
        "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    ),
}
WITHOUT_DOWNLOAD = {"detector": "builtin", "embedder": "none"}


def fetch(download: Download, state: Path) -> Path:
    """The file appears whole and checked, or not at all."""
    path = download.path(state)
    if path.exists():
        return path
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    try:
        with urllib.request.urlopen(f"{hub}/{download.repository}/resolve/main/{download.file}", timeout=15) as reply:
            log.info("fetching %s", download.file)
            content = reply.read(MOST_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"{download.file} could not be fetched ({getattr(error, 'reason', error)})") from None
    if hashlib.sha256(content).hexdigest() != download.sha256:
        raise InputError(f"{download.file} could not be fetched (what came has the wrong SHA-256)")
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(exist_ok=True)
    write_whole(path, content)
    return path


def choose_models(config: Config, *, interactive: bool) -> Recipe:
    """An interactive command fetches the defaults or does without them. The daemon does neither."""
    models, asked = config.models, config.matchers
    chosen = {"detector": models.detector, "embedder": "none" if asked and "learned" not in asked else models.embedder}
    files = {part: choice for part, choice in chosen.items() if choice}
    files |= _defaults([part for part in chosen if part not in files], config.state, interactive=interactive)
    detector = str(BUILTIN_DETECTOR) if files["detector"] == "builtin" else files["detector"]
    embedder = None if files["embedder"] == "none" else files["embedder"]
    bundle = models.bundle or str(BUNDLE)
    for path in (detector, embedder, models.bundle):
        if path and not os.path.isfile(path):
            raise InputError(f"{path}: no such model file")
    matchers = [name for name in MATCHERS if name in (asked or MATCHERS) and (embedder or name != "learned")]
    if not matchers:
        raise InputError("the matcher `learned` needs an embedder: give --embedder FILE")
    return Recipe(detector, embedder, models.embedder_scales_input, bundle, matchers)


def _defaults(parts: list[str], state: Path, *, interactive: bool) -> dict[str, str]:
    files, cause = {}, None
    for part in parts:
        path = DEFAULTS[part].path(state).absolute()
        if not path.exists() and not interactive:
            raise InputError(
                f"{path} is missing: run `halfseen models fetch`, "
                f'or set models.{part} to a file or "{WITHOUT_DOWNLOAD[part]}"'
            )
        try:
            files[part] = str(fetch(DEFAULTS[part], state).absolute())
        except InputError as error:
            cause = cause or error
    if lacking := {part: WITHOUT_DOWNLOAD[part] for part in parts if part not in files}:
        instead = " ".join(f"--{part} {choice}" for part, choice in lacking.items())
        log.warning(
            "%s; going on with %s, which finds far fewer people. "
            "Run `halfseen models fetch` when online, or give the files",
            cause,
            instead,
        )
    return files | lacking
