"""Logs, sums, roots, expectations and their numeric verification."""
