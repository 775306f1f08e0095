"""The `googol` command and its full-screen console."""
