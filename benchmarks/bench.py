"""What the benchmarks share: where the data is, and how commands are run."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

import halfseen_workers  # noqa: F401  (it limits every library, here and in child processes, to one thread)
from halfseen_workers.recipe import BUILTIN_DETECTOR, BUNDLE, MATCHERS, Recipe

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
DATA, YARDSTICK = SHARED / "data", SHARED / "yardstick"
WORK = Path(os.environ.get("HALFSEEN_BENCH_DIR", ROOT / "build" / "benchmarks"))  # scenes are made once, and kept
STATE = WORK / "state"
YUNET, MOBILEFACENET = SHARED / "models" / "face_detection_yunet_2023mar.onnx", SHARED / "models" / "mobilefacenet.onnx"
SETUPS = {
    "test models": ["--detector", YUNET, "--embedder", MOBILEFACENET],
    "no download": ["--detector", "builtin", "--embedder", "none"],
}
RECIPES = {
    "test models": Recipe(str(YUNET), str(MOBILEFACENET), True, str(BUNDLE), list(MATCHERS)),
    "no download": Recipe(str(BUILTIN_DETECTOR), None, True, str(BUNDLE), ["modest", "mkd"]),
}
os.environ["HALFSEEN_STATE_DIR"] = str(STATE)
sys.path += [str(YARDSTICK), str(ROOT / "tests")]


def python(*words: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done


def halfseen(*words: object) -> subprocess.CompletedProcess[str]:
    return python("-m", "halfseen", *words, "--json")


def baseline(source: Path, watchlist: Path | None) -> subprocess.CompletedProcess[str]:
    return python(YARDSTICK / "baseline.py", source, *(["--watchlist", watchlist] if watchlist else []))


def scene(preset: str) -> Path:
    if not (WORK / preset / "truth.json").exists():
        python(YARDSTICK / "scene.py", "make", preset, WORK / preset)
    return WORK / preset


def stills(seed: int) -> Path:
    if not (WORK / f"stills{seed}" / "truth.json").exists():
        python(YARDSTICK / "stills.py", "make", WORK / f"stills{seed}", "--seed", seed)
    return WORK / f"stills{seed}"


def score(script: str, folder: Path, output: str, *options: object) -> Any:
    """The yardstick's verdict on JSON lines."""
    results = folder / f"{uuid.uuid4().hex}.jsonl"
    results.write_text(output)
    verdict = python(YARDSTICK / script, "score", folder, results, *options).stdout
    results.unlink()
    return json.loads(verdict)
