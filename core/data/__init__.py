"""Rasters, records and background: from files as users have them to one `Study`."""
