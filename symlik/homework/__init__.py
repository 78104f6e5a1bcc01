"""Marking: a script becomes claims, and each claim is tested against the model by evaluation."""
