"""The curve editor, in which an expert corrects a HEMI model by hand."""
