"""Judging one link of a chain by the rule of its step."""
