"""What every node process shares: start-up, the data folder, and supervision under `googol up`."""
