"""A real `dask scheduler` and `dask worker`s, on the loopback interface alone."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """The scheduler cannot import the package, and no process shares the tests' working folder."""

    def __init__(self, folder):
        from distributed import Client

        self._folder, self.workers = folder, []
        self._package = folder / "package"
        self._package.mkdir()
        (self._package / "habitatmc").symlink_to(ROOT)
        record = folder / "scheduler.json"
        self.scheduler = self._start("", "scheduler", "--port", "0", "--scheduler-file", record)
        until(lambda: record.exists() and record.read_text().strip().endswith("}"))
        self.address = json.loads(record.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def keep_workers(self, count, python_path=None):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        path = self._package if python_path is None else python_path
        options = "--no-nanny", "--nthreads", "1", "--local-directory", self._folder
        while len(self.workers) < count:
            self.workers.append(self._start(path, "worker", self.address, *options))
        while len(self.workers) > count:
            stop(self.workers.pop())
        until(lambda: len(self.client.nthreads()) == count)

    def close(self):
        self.client.close()
        for process in (*self.workers, self.scheduler):
            stop(process)

    def _start(self, python_path, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        variables = {**os.environ, "PYTHONPATH": str(python_path)}
        with (self._folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self._folder, env=variables, stderr=log)


def stop(process):
    process.kill()
    process.wait()


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
