"""Spelling correction and completion, from the index's vocabulary."""
