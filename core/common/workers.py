"""Runs tasks in order on any `Executor`: the caller's thread, a thread pool or a cluster."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from .errors import Cancelled
from .estimates import Estimate
from .progress import Progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

POLL_SECONDS = 0.1

_running = threading.local()


def stop_signal() -> Callable[[], bool]:
    """Tells whether the task that this thread is running should stop."""
    return getattr(_running, "should_stop", bool)


def checkpoint() -> None:
    """Long tasks call this several times a second, so that cancelling is prompt."""
    if stop_signal()():
        raise Cancelled


def paced(items: Sequence[Item], usually: int = 0) -> Iterator[Item]:
    """The items of a task's long loop, with checkpoints, from whose pace its end is foreseen.

    `usually` is the likely number of turns, for a loop that ends early. Such loops may be nested.
    """
    outer = getattr(_running, "stretch", None)
    began, start, width = outer or (0.0, 0.0, 1.0)
    # Until a turn has ended, earlier work says nothing of the pace. It may have been another loop.
    began = began if start else time.monotonic()
    try:
        for turn, item in enumerate(items):
            checkpoint()
            turns = max(usually, turn + 2) if usually else len(items)
            done, now = start + width * turn / turns, time.monotonic()
            _running.stretch = began, done, width / turns
            if done and (foresee := getattr(_running, "foresee", None)):
                foresee(began + (now - began) / done)
            yield item
    finally:
        _running.stretch = outer


@dataclass(frozen=True)
class Workers:
    """Without an executor, tasks run in the calling thread.

    `share` is set for executors in other processes. It sends an object to them once and
    returns the handle to pass in its place. `watch` is called while waiting for a result, and
    raises if none can come.
    """

    executor: Executor | None = None
    count: int = 1
    share: Callable[[Any], Any] | None = None
    watch: Callable[[], None] = lambda: None

    def map(
        self,
        task: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Iterable[Item],
        progress: Progress,
        doing: str = "",
        sizes: Sequence[float] = (),
    ) -> Generator[Result, None, None]:
        """Yield `task(shared, item)` in order, with only a few results waiting at any time.

        `task` is a module-level function and its arguments can be sent to another process.
        `doing` names the work in the estimate that a long stretch gives early on, and
        `sizes` are the tasks' relative costs. With those, items are taken only when needed.
        """
        if not sizes:
            items = list(items)
            sizes = [1] * len(items)
        estimate = Estimate(doing, sizes, self.count, progress)

        def foresee(index: int, seconds: float) -> None:
            estimate.foresee(index, seconds)
            estimate.tell()

        if self.executor is None:
            should_stop = progress.feedback.is_cancelled
            results = (
                stoppable(should_stop, task, shared, item, partial(foresee, index))
                for index, item in enumerate(items)
            )
        else:
            results = self._submitted(self.executor, task, shared, items, progress, estimate)
        try:
            for done, result in enumerate(results, 1):
                progress.reach(done / len(sizes))
                estimate.finish(done - 1)
                yield result
        finally:
            results.close()

    def _submitted(
        self,
        executor: Executor,
        task: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Iterable[Item],
        progress: Progress,
        estimate: Estimate,
    ) -> Generator[Result, None, None]:
        stop = threading.Event()
        call: tuple[Any, ...] = (
            (task, self.share(shared)) if self.share else (stoppable, stop.is_set, task, shared)
        )
        waiting: deque[Future[Result]] = deque()

        def oldest() -> Result:
            while not wait([waiting[0]], POLL_SECONDS).done:
                progress.check()
                self.watch()
                estimate.tell()
            return waiting.popleft().result()

        try:
            for index, item in enumerate(items):
                foresee = () if self.share else (partial(estimate.foresee, index),)
                waiting.append(executor.submit(*call, item, *foresee))
                if len(waiting) > 2 * self.count:
                    yield oldest()
            while waiting:
                yield oldest()
        finally:
            stop.set()
            running = [future for future in waiting if not future.cancel()]
            if not self.share:
                # Threads may still be reading files that the caller is about to close.
                wait(running)


@contextmanager
def thread_workers(threads: int = 0) -> Iterator[Workers]:
    """A pool of `threads`; 0 means one for each core that this process may use."""
    if not threads:
        affinity = getattr(os, "sched_getaffinity", None)
        threads = len(affinity(0)) if affinity else os.cpu_count() or 1
    if threads == 1:
        yield Workers()
        return
    with ThreadPoolExecutor(threads, thread_name_prefix="habitatmc") as executor:
        yield Workers(executor, threads)


def stoppable(
    should_stop: Callable[[], bool],
    task: Callable[[Shared, Item], Result],
    shared: Shared,
    item: Item,
    foresee: Callable[[float], None] | None = None,
) -> Result:
    """Run a task whose checkpoints raise `Cancelled` once `should_stop` says so.

    Its `paced` loops tell `foresee` how many seconds it is likely to take.
    """
    outer, was_stopped, began = dict(vars(_running)), stop_signal(), time.monotonic()
    _running.should_stop, _running.stretch = lambda: should_stop() or was_stopped(), None
    _running.foresee = foresee and (lambda end: foresee(end - began))
    try:
        return task(shared, item)
    finally:
        vars(_running).clear()
        vars(_running).update(outer)
