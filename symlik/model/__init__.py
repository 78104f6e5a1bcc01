"""Models as users write them, and the catalogue of named families."""
