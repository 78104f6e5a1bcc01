"""Data, generated NumPy functions, fits and intervals."""
