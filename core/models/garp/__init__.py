"""GARP: rule sets found by a genetic search."""
