"""Which models and matchers a run uses."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

TRAINED = Path(__file__).parent / "trained"
BUILTIN_DETECTOR, INSPECTOR, BUNDLE = TRAINED / "detector.onnx", TRAINED / "inspector.onnx", TRAINED / "bundle.npz"
MATCHERS = ("modest", "mkd", "learned")
LEAST_LOOKS = 2  # before a track can alert: noise can pass for a face once


@dataclass(frozen=True)
class Recipe:
    detector: str
    embedder: str | None
    embedder_scales_input: bool
    bundle: str
    matchers: list[str]

    def embedder_id(self) -> str:
        return f"{file_hash(Path(self.embedder))}/{self.embedder_scales_input}" if self.embedder else ""


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def wants_mkd(matchers: Collection[str], *, partial: bool) -> bool:
    """MKD-SRC takes every partial face. On a whole one it is worth its cost only without the learned channel."""
    return "mkd" in matchers and (partial or "learned" not in matchers)
