import threading

import pytest

from habitatmc import core
from habitatmc.core.common.progress import Progress, Silent
from habitatmc.core.common.workers import announce_duration, checkpoint, thread_workers
from habitatmc.tests.virtual import Log


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order(threads):
    with thread_workers(threads) as workers:
        assert list(workers.map(pow, 2, range(40), Progress())) == [2**n for n in range(40)]


@pytest.mark.parametrize("threads", [1, 3])
def test_cancelling_reaches_a_task_that_would_never_end(threads):
    started = threading.Event()

    class Impatient(Silent):
        is_cancelled = staticmethod(started.is_set)

    def endless(shared, item):
        while True:
            started.set()
            checkpoint()

    with pytest.raises(core.Cancelled), thread_workers(threads) as workers:
        list(workers.map(endless, None, range(9), Progress(Impatient())))


def test_only_long_work_is_announced():
    log = Log()
    for seconds in (5, 600):
        announce_duration("Mapping", seconds, Progress(log))
    assert log.infos == ["Mapping will take about 10 minutes."]
