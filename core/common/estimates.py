"""Says early how long a long stretch of work will take, and again if that proves wrong."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from itertools import accumulate

from .progress import Progress

ESTIMATE_AFTER_SECONDS = 3.0
# Any stage of over 20 s must have an estimate, even one that is half of the truth.
LONG_SECONDS = 10.0
REVISED_BEYOND = 1.5
PROGRESS_STEP = 0.002


class Estimate:
    """For tasks of the relative `sizes`, of which `count` run at once and which end in order."""

    def __init__(self, doing: str, sizes: Sequence[float], count: int, progress: Progress) -> None:
        self._doing, self._count, self._progress = doing, count, progress
        total = sum(sizes) or 1
        self._shares = [size / total for size in sizes]
        self._reached = list(accumulate(self._shares))
        self._began = self._busy_since = time.monotonic()
        self._due, self._told = ESTIMATE_AFTER_SECONDS, 0.0
        self._measured = 0.0
        self._foreseen: dict[int, float] = {}

    def foresee(self, index: int, seconds: float) -> None:
        """Any thread may say how long its unfinished task will take."""
        if self._shares[index]:
            self._foreseen[index] = seconds

    def finish(self, index: int) -> None:
        """Note that a task has ended."""
        if not self._reached[index]:
            self._busy_since = time.monotonic()
        elif (index + 1) % self._count == 0:
            self._measured = (time.monotonic() - self._busy_since) / self._reached[index]
        self.tell()

    def tell(self) -> None:
        """Give the estimate, if one is due."""
        elapsed = time.monotonic() - self._began
        if self._doing and elapsed > self._due and (seconds := self._measured or self._guess()):
            self._due, seconds = 2 * elapsed, seconds + self._busy_since - self._began
            if not self._told / REVISED_BEYOND < seconds < self._told * REVISED_BEYOND:
                announce_duration(self._doing, seconds, self._progress)
                self._told = seconds if seconds >= LONG_SECONDS else 0.0

    def _guess(self) -> float:
        """From all the tasks that have spoken, since one that has just begun knows little."""
        told = self._foreseen.copy()
        share = sum(self._shares[index] for index in told)
        return share and max(sum(told.values()) / share / self._count, *told.values())


def pacer(doing: str, progress: Progress, moves_bar: bool = True) -> Callable[[float], None]:
    """For a long loop outside the workers: a function to call, however often, with the share done.

    It stops the job when asked, and gives the early estimate.
    """
    estimate, began, shown = Estimate(doing, [1], 1, progress), time.monotonic(), 0.0

    def pace(share: float) -> None:
        nonlocal shown
        progress.check()
        if moves_bar and share > shown + PROGRESS_STEP:
            progress.reach(shown := share)
        estimate.foresee(0, (time.monotonic() - began) / share if share else 0)
        estimate.tell()

    return pace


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
