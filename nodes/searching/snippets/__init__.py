"""Snippets and highlights. They are made in barrels."""
