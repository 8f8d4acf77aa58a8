"""Runs the core for a QGIS that cannot: a private Python, and calls to it as a child process.

It imports only the standard library. All but `entry` and `self_test`, which run beside the jobs,
work on Python 3.9.
"""
