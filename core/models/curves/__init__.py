"""The model form that most methods share: a curve for each covariate, and products of pairs."""
