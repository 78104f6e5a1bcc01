"""Finding the maximum of a likelihood, or the reason that there is none."""
