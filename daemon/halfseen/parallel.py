"""A command's photos on several cores. Threads will do: the libraries that take the time release the interpreter."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4  # each may hold a large photo or many frames, and more would mostly wait for the interpreter


def usable_threads() -> int:
    return min(len(os.sched_getaffinity(0)), MOST_THREADS)


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], is_brief: Callable[[Item], bool] = lambda item: True
) -> Iterator[tuple[Item, Callable[[], Result]]]:
    """Each item in order, with a call that gives its result or raises its error.

    Only brief work is done ahead. The rest is done by that call, where Ctrl-C can stop it.
    """
    threads, ahead = usable_threads(), deque[tuple[Item, Callable[[], Result]]]()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            ahead.append((item, pool.submit(work, item).result if is_brief(item) else partial(work, item)))
            if len(ahead) > threads:
                yield ahead.popleft()
        yield from ahead
    finally:
        pool.shutdown(cancel_futures=True)
