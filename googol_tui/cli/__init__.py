"""The `googol` command. Modules load only when their command runs, so that a search starts quickly."""
