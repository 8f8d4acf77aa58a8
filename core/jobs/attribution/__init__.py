"""The attribution algorithm."""
