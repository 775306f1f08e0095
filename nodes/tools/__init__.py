"""Site tools that need no cluster and leave no index."""
