"""The jackknife algorithm."""
