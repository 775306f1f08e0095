"""The engine for an index that outgrows its barrels. Import it only where the optional client is installed."""
