"""What users see in the QGIS window."""
