"""The barrel process: one replica of one partition of the index."""
