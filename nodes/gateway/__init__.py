"""The gateway: the one writer of the frontier and the journal, and the door that clients come through."""
