"""The prepareoccurrences algorithm."""
