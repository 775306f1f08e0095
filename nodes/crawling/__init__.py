"""The one crawler: which URL to fetch next, how to fetch it and what it holds. No Pyro and no index."""
