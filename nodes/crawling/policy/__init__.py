"""Crawl policies, one to a file. They do no I/O."""
