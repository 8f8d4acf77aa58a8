"""The Processing provider and its algorithms. Importing them needs nothing but QGIS."""
