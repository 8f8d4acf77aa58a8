"""Linear models, GLMs and GAMs."""
