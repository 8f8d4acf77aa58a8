"""Functions for tests to call in the child."""

import ctypes
import os
import sys
import time
import weakref
from pathlib import Path

from habitatmc.core.common.errors import FitError, InputError

PROBES = ".tests.runtime.probes"
made = weakref.WeakSet()


class Counter:
    total = 0


def echo(value):
    print("A library that prints must not spoil the messages.", flush=True)
    return value


def surroundings():
    return dict(os.environ), sys.path, Path.cwd(), os.getpid()


def report(progress):
    progress.say("said")
    progress.part(0.5, 1).reach(0.5)
    progress.warn("warned")


def wait_for_cancel(progress):
    progress.say("waiting")
    while True:
        progress.check()
        time.sleep(0.01)


def never_stop(feedback):
    feedback.info(str(os.getpid()))
    time.sleep(100)


def fail(kind):
    if kind == "cause":
        raise InputError("No cluster.") from ModuleNotFoundError(name="distributed")
    raise {"fit": FitError, "memory": MemoryError, "bug": ZeroDivisionError}[kind]("the cause")


def crash():
    ctypes.memset(1, 0, 1) if sys.platform != "win32" else os.abort()


def call_back(function):
    return function(number * number for number in range(4)) + 1


def new_counter():
    counter = Counter()
    made.add(counter)
    return counter


def add(counter, amount):
    counter.total += amount
    return counter.total


def counters_alive():
    return len(made)
