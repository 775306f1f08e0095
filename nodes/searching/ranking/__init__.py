"""The order of matches: collecting the best, and rescoring them by links."""
