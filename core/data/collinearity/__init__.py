"""How far covariates repeat each other."""
