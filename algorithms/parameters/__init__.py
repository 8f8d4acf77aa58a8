"""Every parameter, declared once with its help, for all the algorithms that take it."""
