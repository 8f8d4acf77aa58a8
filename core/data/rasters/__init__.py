"""Reads covariate rasters, and aligns them to one grid."""
