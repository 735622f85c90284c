"""A supervised process: read the job from standard input, and do it until that pipe closes."""

import gc
import importlib
import os
import sys
import threading

from halfseen.processes.job import Failure, Job
from halfseen.processes.shell import Shell
from halfseen.processes.wire import decode
from halfseen.terminal import start_logging
from halfseen_workers.errors import InputError


def _obey_supervisor(shell: Shell) -> None:
    """A byte asks it to drain. The pipe closes however the supervisor ends, so no process outlives it."""
    while os.read(sys.stdin.fileno(), 1):
        shell.draining = True
    os._exit(0)


def _shell(job: Job) -> Shell:
    if job.link and not job.link.listens:
        from halfseen.processes.remote import RemoteShell

        return RemoteShell(job, job.link)
    return Shell(job)


def main() -> None:
    gc.disable()  # until the first pulse: loading makes many objects, and no garbage
    start_logging()
    if not (line := sys.stdin.readline()):
        return
    job: Job = decode([bytes.fromhex(line)])
    shell = _shell(job)
    watcher = threading.Thread(target=_obey_supervisor, args=(shell,), daemon=True)
    watcher.start()
    try:
        # Each shell is imported alone, so that a reader does not load the matchers' libraries.
        importlib.import_module(f"halfseen.processes.{job.stage}").run(shell)
    except InputError as error:
        shell.supervisor.send(Failure(job.stage, job.number, str(error)))
    watcher.join()  # what was sent may still be on its way


if __name__ == "__main__":
    main()
