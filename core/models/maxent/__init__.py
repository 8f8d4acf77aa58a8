"""Maxent: penalised maximum entropy."""
