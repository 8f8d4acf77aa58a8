"""Runs tasks in order on any `Executor`: the caller's thread, a thread pool or a cluster."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from .errors import Cancelled
from .progress import Progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

POLL_SECONDS = 0.1
ESTIMATE_AFTER_SECONDS = 3.0
LONG_SECONDS = 20.0

_running = threading.local()


def stop_signal() -> Callable[[], bool]:
    """Tells whether the task that this thread is running should stop."""
    return getattr(_running, "should_stop", bool)


def checkpoint() -> None:
    """Long tasks call this several times a second, so that cancelling is prompt."""
    if stop_signal()():
        raise Cancelled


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
        items: Sequence[Item],
        progress: Progress,
        doing: str = "",
    ) -> Generator[Result, None, None]:
        """Yield `task(shared, item)` in order, with only a few results waiting at any time.

        `task` is a module-level function and its arguments can be sent to another process.
        `doing` names the work in the estimate that a long stretch gives early on.
        """
        began = time.monotonic()
        if self.executor is None:
            should_stop = progress.feedback.is_cancelled
            results = (stoppable(should_stop, task, shared, item) for item in items)
        else:
            results = self._submitted(self.executor, task, shared, items, progress)
        try:
            for done, result in enumerate(results, 1):
                progress.reach(done / len(items))
                elapsed = time.monotonic() - began
                if doing and elapsed > ESTIMATE_AFTER_SECONDS and done % self.count == 0:
                    announce_duration(doing, elapsed * len(items) / done, progress)
                    doing = ""
                yield result
        finally:
            results.close()

    def _submitted(
        self,
        executor: Executor,
        task: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        progress: Progress,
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
            return waiting.popleft().result()

        try:
            for item in items:
                function, *arguments = *call, item
                waiting.append(executor.submit(function, *arguments))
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


def announce_duration(doing: str, seconds: float, progress: Progress) -> None:
    """Say how long some work will take, if that is long."""
    if seconds < LONG_SECONDS:
        return
    if seconds < 120:
        duration = f"{seconds:.0f} seconds"
    elif seconds < 7200:
        duration = f"{seconds / 60:.0f} minutes"
    else:
        duration = f"{seconds / 3600:.1f} hours"
    progress.say(f"{doing} will take about {duration}.")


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
) -> Result:
    """Run a task whose checkpoints raise `Cancelled` once `should_stop` says so."""
    outer = stop_signal()
    _running.should_stop = lambda: should_stop() or outer()
    try:
        return task(shared, item)
    finally:
        _running.should_stop = outer
