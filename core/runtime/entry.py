"""The call with which QGIS runs a job."""

from __future__ import annotations

from dataclasses import replace

from ..common.progress import Feedback
from ..jobs import JOBS
from ..running.job import Host, JobResult
from ..settings.run import RunSettings


def run_job(key: str, settings: RunSettings, feedback: Feedback, host: Host) -> JobResult:
    """As `Job.run`, but without the job's own record, which is large and of no use to QGIS."""
    return replace(JOBS[key].run(settings, feedback, host), result=None)
