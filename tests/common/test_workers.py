import ast
import threading
from pathlib import Path

import pytest

from habitatmc import core
from habitatmc.core.common.progress import Progress, Silent
from habitatmc.core.common.workers import announce_duration, checkpoint, thread_workers
from habitatmc.tests.virtual import Log

LAYERS = ["common", "compiled", "data", "models", "evaluation", "simulation", "report", "jobs"]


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


def test_imports_run_one_way_and_never_reach_qgis():
    for position, layer in enumerate(LAYERS):
        for path in (Path(core.__file__).parent / layer).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    first = (getattr(node, "module", None) or node.names[0].name).split(".")[0]
                    assert not first.startswith(("qgis", "PyQt")), path
                    assert getattr(node, "level", 0) < 2 or first in LAYERS[:position], path
