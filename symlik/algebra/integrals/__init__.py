"""Expectations in closed form, found from the structure of the density."""
