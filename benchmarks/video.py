"""Replay beside the baseline: CPU seconds and visits found, in one run. Nothing else should be running."""

import argparse
import json
import re
import resource
from pathlib import Path

from bench import SETUPS, WORK, baseline, halfseen, scene, score

from support import CROWD, crowd_watchlist, judge_crowd

RATES = {"rush": 0.01}  # the others run at the default


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def inputs(name: str) -> tuple[Path, Path]:
    if name == "crowd":
        return CROWD, WORK / "crowd" if (WORK / "crowd").exists() else crowd_watchlist(WORK / "crowd")
    return scene(name) / "scene.mp4", scene(name) / "watchlist"


def verdict(name: str, output: str, *options: object) -> object:
    if name != "crowd":
        return score("scene.py", scene(name), output, *options)
    right, wrong = judge_crowd([json.loads(line) for line in output.splitlines()])
    return {"found": len(set(right)), "repeats": len(right) - len(set(right)), "wrong": len(wrong)}


def compare(name: str) -> None:
    video, watchlist = inputs(name)
    decoding, theirs = baseline(video, None), baseline(video, watchlist)
    floor, usual = (json.loads(done.stderr.splitlines()[-1])["cpu_seconds"] for done in (decoding, theirs))
    print(f"{name}: decoding alone {floor} s, baseline {usual} s")
    if name != "crowd":
        print("  baseline, held to 3 false alerts:", verdict(name, theirs.stdout, "--max-false", 3))
    for setup, options in SETUPS.items():
        halfseen("identify", min(watchlist.glob("*/*")), "--watchlist", watchlist, *options)  # enrols
        before = children_cpu()
        ours = halfseen(
            "replay", video, "--watchlist", watchlist, "--false-alert-rate", RATES.get(name, 0.001), *options
        )
        whole, work = children_cpu() - before, float(re.findall(r"([\d.]+) CPU seconds", ours.stderr)[0])
        print(f"  {setup}: {work} s, {work / usual:.2f} of the baseline ({whole:.1f} s with start-up)")
        print(*ours.stderr.splitlines()[-2:], verdict(name, ours.stdout), sep="\n", flush=True)
        if name != "crowd" and (false := score("scene.py", scene(name), ours.stdout)["false_alerts"]) > 3:
            print(f"  baseline, held to {false}:", verdict(name, theirs.stdout, "--max-false", false))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=["lobby", "crowd", "rush"])
    for each in parser.parse_args().scenes:
        compare(each)
