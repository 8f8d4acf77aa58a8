"""The sampledata algorithm."""
