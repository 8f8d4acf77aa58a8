"""The places with which presence-only records are compared."""
