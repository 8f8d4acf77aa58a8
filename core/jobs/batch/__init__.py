"""The batch algorithm."""
