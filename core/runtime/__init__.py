"""Runs the core for a QGIS that cannot: a private Python, and calls to it as a child process.

It imports only the standard library, and works on Python 3.9, but for `self_test`, which runs
beside the jobs.
"""
