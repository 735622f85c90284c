"""Who goes first when the cores are busy, and for how long."""

import ctypes
import os
import platform
import struct
import sys
from contextlib import suppress

from halfseen.processes.job import Job

# Live, a frame that has been decoded is finished before more are, and an alert goes out before it is drawn.
NICENESS = {"reader": 5, "evidence": 10}
TURN_SECONDS = 0.03
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # neither Python nor glibc before 2.41 wraps this call


def schedule(pid: int, job: Job) -> None:
    """For a process that has just started. Its threads inherit this. Without it, the work is only slower."""
    niceness = min(os.nice(0) + job.plan.live * NICENESS.get(job.stage, 0), 19)
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, niceness)
    if not job.plan.live or job.stage in NICENESS:  # the others' short turns then come first
        _lengthen_turns(pid, niceness)


def _lengthen_turns(pid: int, niceness: int) -> None:
    """Stages that take turns every few milliseconds empty each other's caches. Linux heeds this from 6.12."""
    call = _SCHED_SETATTR.get(platform.machine())
    if call and sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:  # the operator may have chosen
        attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_BATCH, 0, niceness, 0, int(TURN_SECONDS * 1e9), 0, 0)
        ctypes.CDLL(None).syscall(call, pid, attributes, 0)
