"""Reads and writes tables of points and numbers."""
