"""Coordinate systems, the grid of a job, and the polygons of a study area."""
