"""The stored form of a page."""
