"""CART, random forests and boosted trees."""
