"""The search log"""

SEARCH_LOG_DAYS = 90
"""Searches are kept for this long."""

LOGGED_QUERY_CHARACTERS = 200
"""A longer query is logged by its beginning."""

LOGGED_QUERIES_AN_HOUR = 2000
"""Past this many distinct queries in one hour, the rarer half is dropped. The hour's totals stay exact."""

LOGGED_QUERIES = 100_000
"""Past this many over all hours, the hour that has the most loses its rarer half, so a flood erases no history."""

CLICK_HOURS = 24
"""A click counts if its query was searched for within this many hours."""

LISTED_QUERIES = 50
"""A report has this many queries in each list, unless it is given a `limit`."""
