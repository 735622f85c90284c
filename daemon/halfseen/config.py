"""The configuration file. configs/halfseen.toml explains each key."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo

from halfseen_workers.errors import InputError

STREAM_SCHEMES = ("rtsp://", "rtsps://", "http://", "https://")


def _located(path: str, info: ValidationInfo) -> str:
    """Relative paths start from the folder of the file that names them."""
    return os.path.abspath(Path(info.context or ".", os.path.expanduser(path)))


def _model(choice: str, info: ValidationInfo) -> str:
    keyword = {"detector": "builtin", "embedder": "none"}[str(info.field_name)]
    return keyword if choice.lower() == keyword else _located(choice, info)


def is_stream(url: str) -> bool:
    return url.lower().startswith(STREAM_SCHEMES)


def _source(url: str, info: ValidationInfo) -> str:
    if is_stream(url):
        scheme, rest = url.split("://", 1)
        return f"{scheme.lower()}://{rest}"
    if "://" in url:
        raise ValueError(f"must start with {', '.join(STREAM_SCHEMES)}, or be the path of a device or file")
    return _located(url, info)


def _address(listen: str) -> str:
    port = listen.rpartition(":")[2]
    if ":" not in listen or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise ValueError('must be HOST:PORT, such as "127.0.0.1:9464"')
    return listen


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Models(Section):
    detector: Annotated[str, AfterValidator(_model)] | None = None
    embedder: Annotated[str, AfterValidator(_model)] | None = None
    embedder_scales_input: bool = True
    bundle: Annotated[str, AfterValidator(_located)] | None = None


class Redis(Section):
    url: str = Field(default="redis://127.0.0.1:6379/0", repr=False)


class Metrics(Section):
    listen: Annotated[str, AfterValidator(_address)] = "127.0.0.1:9464"

    @property
    def address(self) -> tuple[str, int]:
        host, _, port = self.listen.rpartition(":")
        return host.strip("[]") or "127.0.0.1", int(port)


class Detection(Section):
    frames_per_second: float = Field(default=5, ge=1, le=60)
    smallest_face: int = Field(default=40, ge=20, le=400)


class Workers(Section):
    detection: int = Field(default=1, ge=1, le=256)
    identity: int = Field(default=1, ge=1, le=256)
    mkd: int = Field(default=1, ge=1, le=256)


class Camera(Section):
    name: str = Field(min_length=1)
    url: Annotated[str, AfterValidator(_source)] = Field(min_length=1, repr=False)


def _distinct(cameras: list[Camera]) -> list[Camera]:
    names = [camera.name for camera in cameras]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two cameras are named {repeated[0]!r}")
    return cameras


class Config(Section):
    state_dir: Annotated[str, AfterValidator(_located)] | None = None
    false_alert_rate: float = Field(default=0.001, gt=0, lt=1)
    matchers: list[Literal["modest", "mkd", "learned"]] | None = Field(default=None, min_length=1)
    models: Models = Models()
    redis: Redis = Redis()
    metrics: Metrics = Metrics()
    detection: Detection = Detection()
    workers: Workers = Workers()
    cameras: Annotated[list[Camera], AfterValidator(_distinct)] = []

    @property
    def state(self) -> Path:
        return Path(os.environ.get("HALFSEEN_STATE_DIR") or self.state_dir or platformdirs.user_state_dir("halfseen"))


def load_config(path: Path | None, **options: Any) -> Config:
    """The file's settings, under those `options` from the command line that are not None."""
    settings = _validated(_read(path), path).model_dump() if path else {}
    for key, value in options.items():
        if value is not None:
            section = settings.setdefault("models", {}) if key in Models.model_fields else settings
            section[key] = value
    return _validated(settings, None)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def _validated(settings: dict[str, Any], path: Path | None) -> Config:
    try:
        return Config.model_validate(settings, context=path and path.parent)
    except ValidationError as invalid:
        # Values are left out: one may be a URL with a password in it.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])[1:]
        cause = "unknown key" if error["type"] == "extra_forbidden" else error["msg"].removeprefix("Value error, ")
        where = f"{path}: {key}" if path else f"--{str(error['loc'][0]).replace('_', '-')}"
        raise InputError(f"{where}: {cause}") from None
