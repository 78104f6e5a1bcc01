"""Numbers to test a claim on: seeded samples, values there, and comparisons."""
