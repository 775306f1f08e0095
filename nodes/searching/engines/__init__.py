"""The two text engines behind one interface. They run in barrels."""
