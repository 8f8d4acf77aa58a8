"""Small tools that every later stage uses."""
