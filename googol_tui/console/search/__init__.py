"""The console's search view: the search box and the results."""
