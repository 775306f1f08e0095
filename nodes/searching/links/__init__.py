"""The link graph: backlinks, anchor text and aliases. It runs in barrels."""
