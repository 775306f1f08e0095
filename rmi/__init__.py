"""What crosses the wire between Googol's processes, and how. No crawling or ranking logic."""
