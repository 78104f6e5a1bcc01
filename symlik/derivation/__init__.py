"""Settling a model, then the recipe, stage by stage."""
