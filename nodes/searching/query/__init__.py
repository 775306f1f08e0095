"""From a typed query to an engine's query plan, with its scoring signals."""
