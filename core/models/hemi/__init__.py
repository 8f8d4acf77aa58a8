"""HEMI: one editable response curve for each covariate."""
