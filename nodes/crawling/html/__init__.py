"""The HTML parser: main content, metadata and links. It runs in downloaders and site tools."""
