"""The console's view of what people searched for, where an admin mends a search with a synonym or a pin."""
