"""A supervised process: read the job from standard input, and do it until that pipe closes."""

import importlib
import os
import sys
import threading

from halfseen.processes.job import Failure, Job
from halfseen.processes.shell import Shell
from halfseen.processes.wire import decode
from halfseen.terminal import start_logging
from halfseen_workers.errors import InputError


def _end_with_supervisor() -> None:
    """The pipe closes however the supervisor ends, so no process outlives it."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    start_logging()
    if not (line := sys.stdin.readline()):
        return
    job: Job = decode([bytes.fromhex(line)])
    watcher = threading.Thread(target=_end_with_supervisor, daemon=True)
    watcher.start()
    shell = Shell(job)
    try:
        # Each shell is imported alone, so that a reader does not load the matchers' libraries.
        importlib.import_module(f"halfseen.processes.{job.stage}").run(shell)
    except InputError as error:
        shell.supervisor.send(Failure(job.stage, job.number, str(error)))
    watcher.join()  # what was sent may still be on its way


if __name__ == "__main__":
    main()
