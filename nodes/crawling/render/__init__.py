"""Runs pages in Chrome or Chromium, with all their requests made by the fetcher. For downloaders and site tools."""
