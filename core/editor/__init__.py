"""The curve editor's logic, which needs no window."""
