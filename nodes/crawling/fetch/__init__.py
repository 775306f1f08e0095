"""The HTTP client. It runs in downloaders and site tools, and does not parse what it fetches."""
