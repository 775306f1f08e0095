"""The gateway process: the only writer of the frontier and the journal, cluster membership, and query routing."""
