import threading
from types import SimpleNamespace

import pytest

from habitatmc import core
from habitatmc.core.common import estimates, workers
from habitatmc.core.common.estimates import announce_duration
from habitatmc.core.common.progress import Progress, Silent
from habitatmc.core.common.workers import Workers, checkpoint, paced, thread_workers
from habitatmc.tests.virtual import Log


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order(threads):
    with thread_workers(threads) as pool:
        assert list(pool.map(pow, 2, range(40), Progress())) == [2**n for n in range(40)]


@pytest.mark.parametrize("threads", [1, 3])
def test_cancelling_reaches_a_task_that_would_never_end(threads):
    started = threading.Event()

    class Impatient(Silent):
        is_cancelled = staticmethod(started.is_set)

    def endless(shared, item):
        while True:
            started.set()
            checkpoint()

    with pytest.raises(core.Cancelled), thread_workers(threads) as pool:
        list(pool.map(endless, None, range(9), Progress(Impatient())))


@pytest.mark.parametrize("threads", [1, 3])
def test_items_with_sizes_are_taken_only_as_they_are_needed(threads):
    items = iter(range(40))
    with thread_workers(threads) as pool:
        results = pool.map(pow, 2, items, Progress(), sizes=[1] * 40)
        assert next(results) == 1 and next(items) < 10


def test_only_long_work_is_announced():
    log = Log()
    for seconds in (5, 600):
        announce_duration("Mapping", seconds, Progress(log))
    assert log.infos == ["Mapping will take about 10 minutes."]


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    for module in (estimates, workers):
        monkeypatch.setattr(module, "time", clock)
    return clock


def test_one_long_task_gives_its_estimate_while_it_runs(clock):
    log = Log()

    def nested(shared, item):
        for _ in paced(range(2)):
            for _ in paced(range(30)):
                assert len(log.infos) == (clock.now > 3)
                clock.now += 1

    list(Workers().map(nested, None, [None], Progress(log), "Fitting"))
    assert log.infos == ["Fitting will take about 60 seconds."]


def test_a_second_loop_does_not_take_the_first_one_s_time_for_its_own_pace(clock):
    log = Log()

    def two_loops(shared, item):
        for _ in paced(range(1)):
            for turns, seconds in ((2, 1.5), (300, 0.1)):
                for _ in paced(range(turns)):
                    clock.now += seconds

    list(Workers().map(two_loops, None, [None], Progress(log), "Mapping"))
    assert log.infos == ["Mapping will take about 33 seconds."]


def test_a_thread_s_estimate_reaches_the_caller_before_its_task_ends(clock):
    log, told = Log(), threading.Event()
    log.info = lambda message: (log.infos.append(message), told.set())

    def first_is_slow(shared, item):
        for turn in paced(range(0 if item else 10)):
            assert turn != 1 or told.wait(20)
            clock.now += 4 * (turn == 0)

    with thread_workers(2) as pool:
        list(pool.map(first_is_slow, None, range(4), Progress(log), "Fitting"))
    assert log.infos == ["Fitting will take about 80 seconds."]


def test_empty_tiles_do_not_mislead_and_a_wrong_estimate_is_revised(clock):
    def spend(shared, seconds):
        clock.now += seconds

    log, sizes = Log(), [0] * 50 + [7] * 50
    list(Workers().map(spend, None, [0.1] * 50 + [1] * 50, Progress(log), "Mapping", sizes))
    assert log.infos == ["Mapping will take about 55 seconds."]
    list(Workers().map(spend, None, [1] * 5 + [3] * 25, Progress(log), "Mapping"))
    assert [int(text.split()[-2]) for text in log.infos[1:]] == [30, 47, 74]
