"""The console's reader, for stored pages and AI answers, and the page viewer around it."""
