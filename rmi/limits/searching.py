"""Searching"""

QUERY_CHARACTERS = 2000
"""A longer query is refused."""

QUERY_WORDS = 300
"""A query of more words is refused; each Chinese, Japanese or Korean character counts as one."""

WORD_CHARACTERS = 100
"""Words are compared by this many of their first characters."""

RESULTS_PER_PAGE = 10
"""A page of a search holds this many results."""

LINKS_PER_PAGE = 1000
"""A page of backlinks or outlinks holds this many URLs."""

RESCORED_MATCHES = 30
"""Link texts and inbound links reorder this many of the best matches, and settle ties among the rest."""

RANKED_WORDS = 24
"""All words of a query must match, and this many of the first decide the order."""

CORRECTED_WORDS = 12
"""Spelling is checked in this many of a query's first words."""

SUGGESTIONS = 8
"""An unfinished query gets at most this many suggestions."""

SNIPPET_CHARACTERS = 240
"""A result's snippet is at most this long."""

PASSAGE_CHARACTERS = 1000
"""A passage for an AI answer is at most this long."""

CHUNK_BYTES = 4 * 2**20
"""A snapshot or an export is read in chunks of about this size."""

SNAPSHOT_ATTEMPTS = 10
"""When merges overtake a copy of a replica's files this many times, its pages are copied and indexed instead."""

OPENSEARCH_SECONDS = 30.0
"""A request to OpenSearch that takes longer has failed."""

OPENSEARCH_BULK_BYTES = 4 * 2**20
"""Pages are sent to OpenSearch once this much is waiting."""

OPENSEARCH_ATTEMPTS = 6
"""Pages that OpenSearch is too busy for are sent this many times; then the barrel goes back to its last commit."""
