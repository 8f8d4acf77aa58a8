"""What can be asked of a job. QGIS loads this at start-up, so it uses the standard library only."""
