"""The link graph: backlinks, anchor text and aliases. Runs in barrels."""
