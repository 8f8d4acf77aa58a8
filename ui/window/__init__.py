"""The Monte Carlo window. It is drawn from the settings' declarations."""
