"""The modelling methods, one a file, behind one protocol."""
