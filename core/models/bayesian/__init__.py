"""The Bayesian method: many smooth terms, held in by priors that the data set."""
