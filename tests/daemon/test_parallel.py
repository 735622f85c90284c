import threading
import time

import pytest

from halfseen import parallel
from halfseen.parallel import side_by_side
from halfseen_workers.errors import InputError


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(parallel, "usable_threads", lambda: 3)


def test_results_and_errors_come_in_order_though_the_work_overlaps():
    together = threading.Barrier(3, timeout=60)

    def work(number):
        together.wait()
        time.sleep(0.01 * (2 - number % 3))
        if number == 4:
            raise InputError("four")
        return -number

    outcomes = []
    for number, result in side_by_side(work, range(9)):
        try:
            outcomes.append((number, result()))
        except InputError as error:
            outcomes.append((number, str(error)))
    assert outcomes == [(number, "four" if number == 4 else -number) for number in range(9)]


def test_it_reads_only_a_few_items_ahead():
    items = iter(range(1000))
    next(side_by_side(str, items))
    assert next(items) == 4


def test_long_work_is_done_on_the_callers_thread():
    pairs = side_by_side(lambda number: threading.current_thread(), range(6), is_brief=lambda number: number != 3)
    assert [number for number, thread in pairs if thread() is threading.current_thread()] == [3]
