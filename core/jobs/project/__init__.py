"""The project algorithm."""
