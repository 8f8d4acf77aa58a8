"""The science. Imports neither QGIS nor Qt."""
