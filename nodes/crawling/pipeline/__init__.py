"""The page processor: fetches one URL, parses it and builds the outcome. It runs in downloaders and site tools."""
