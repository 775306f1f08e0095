"""The document formats that can be read, and a parser for each but HTML. It runs in downloaders and site tools."""
