"""Googol measured beside its peers. README.md says how to run each benchmark."""
