"""Searching"""

QUERY_CHARACTERS = 2000
"""A longer query is refused."""

QUERY_WORDS = 300
"""A query of more words is refused; each Chinese, Japanese or Korean character counts as one."""

WORD_CHARACTERS = 100
"""Words are compared by this many of their first characters."""

RESULTS_PER_PAGE = 10
"""A page of a search has this many results, unless it gives a `limit`."""

LARGEST_RESULT_PAGE = 100
"""A greater `limit` is refused."""

CURATED_RULES = 10_000
"""There may be this many groups of synonyms, and this many pinned queries."""

SYNONYMS_IN_GROUP = 20
"""A group of synonyms has at most this many members."""

CURATED_CHARACTERS = 200
"""A synonym, or a pin's query, is at most this long."""

LINKS_PER_PAGE = 1000
"""A page of backlinks or outlinks has this many URLs."""

RESCORED_MATCHES = 30
"""Anchor texts and inbound links reorder this many of the best matches, and settle ties among the rest."""

MIXED_MATCHES = 100
"""In a relaxed search, this many of the best matches by words are mixed with this many of the best by meaning."""

GREATEST_WEIGHT = 100
"""A crawl's weight is at most this, and at least its inverse."""

QUERY_SYNONYMS = 40
"""At most this many synonyms apply to one query."""

FACET_VALUES = 100
"""A facet lists at most this many values."""

FACET_COMBINATIONS = 60_000
"""Facet counts are exact while a partition's matches have at most this many combinations of the four values."""

FILTERED_ALIASES = 20_000
"""`site:` also finds pages by at most this many duplicates and redirects on that site."""

ANCHOR_WORDS = 8
"""A query of at most this many keywords also finds pages by the texts of links to them."""

ANCHOR_WORD_PAGES = 500
"""It does not when each of its words is on more pages than this."""

ANCHOR_WORD_TARGETS = 2000
"""For each word, this many of the pages that are most often linked with it are considered."""

JOINED_PART_PAGES = 2000
"""A word that pages have is not looked for with a space in it, when each part is on more pages than this."""

PHRASE_INFLECTIONS = 3
"""A word of an anchor text, and the last word of a synonym of several, match in this many of their commonest forms."""

HEADING_CHARACTERS = 120
"""A result's section is named by at most this much of its heading."""

EMBEDDING_BATCH_PAGES = 32
"""A barrel hands out this many pages at a time to be embedded."""

EMBEDDED_PASSAGES = 500
"""This many of a page's first passages are embedded. The rest is found by its words."""

EMBEDDED_TOKENS = 128
"""The model reads this many tokens of a query, or of a passage with its page's title."""

MEANING_SECONDS = 1.0
"""A search waits this long for its query's embedding, and then goes by words alone."""

EMBEDDING_SECONDS = 600.0
"""A page that takes longer to embed is tried again later."""

BUSY_RATE = 20
"""Embedding waits while the cluster fetches or searches more often than this in a second."""

BUSY_SECONDS = 10.0
"""It then goes on with one page in this time."""

MODEL_HUB_SECONDS = 30.0
"""Hugging Face must begin to answer within this time."""

MODEL_RETRY_SECONDS = 600.0
"""A model that could not be downloaded is tried again after this long."""

RANKED_WORDS = 24
"""All words of a query must match, and this many of the first decide the order."""

CORRECTED_WORDS = 12
"""Spelling is checked in this many of a query's first words."""

RANKED_COMPLETIONS = 5
"""This many of the commonest completions of an unfinished word are scored and highlighted."""

NAME_INFLECTIONS = 8
"""A title, heading or term counts as the whole query in this many combinations of its words' inflections."""

SCANNED_WORDS = 2000
"""The embedded engine looks for an English word's inflections among this many of the commonest words with its stem."""

CACHED_WORDS = 4000
"""A barrel remembers the inflections of this many query words, until its next commit."""

CACHED_TERMS = 8000
"""It likewise remembers this many document frequencies."""

CACHED_PREVIEW_BYTES = 16 * 2**20
"""It keeps this much of the pages that it last showed, for guests and again for readers."""

WORD_FORMS = 40
"""A query word matches at most this many of its inflections in each language."""

COMMON_WORD_PAGES = 20_000
"""A word on more pages is common: its frequency may be estimated, and a phrase of such words earns no text bonus."""

SUGGESTIONS = 8
"""An unfinished query gets at most this many suggestions."""

COMPLETION_CANDIDATES = 48
"""Suggestions are chosen among this many of the commonest completions."""

SNIPPET_PROBES = 200
"""A snippet is looked for at this many places where a word's first letters occur."""

SNIPPET_SCAN_BYTES = 200_000
"""When that finds no match, this much of the page is tokenized to find one."""

SNIPPET_CHARACTERS = 240
"""A result's snippet is at most this long."""

PASSAGE_CHARACTERS = 1000
"""A passage for an AI answer is at most this long."""

CHUNK_BYTES = 4 * 2**20
"""A snapshot or an export is read in chunks of about this size."""

CHUNK_PAGES = 1000
"""A chunk of an export has at most this many URLs, and a rebuild reads this many at a time."""

TEXT_HEAP_BYTES = 30_000_000
"""tantivy buffers this much of a text index before it writes a segment."""

LINKS_HEAP_BYTES = 16_000_000
"""tantivy buffers this much of the link graph before it writes a segment."""

REBUILD_COMMIT_PAGES = 10_000
"""A rebuild of an index commits after this many pages, which bounds its memory."""

PURGE_STEP_SECONDS = 0.2
"""While a barrel erases forgotten pages from its files, it turns back to the journal after this much work."""

SNAPSHOT_ATTEMPTS = 10
"""When merges overtake a copy of a replica's files this many times, its pages are copied and indexed instead."""

OPENSEARCH_SECONDS = 30.0
"""A request to OpenSearch that takes longer has failed."""

OPENSEARCH_BULK_BYTES = 4 * 2**20
"""Pages are sent to OpenSearch once this much is waiting."""

OPENSEARCH_PAGE_BYTES = 32 * 2**20
"""A page that would need a larger request is indexed in part, as is one that OpenSearch refuses for its size."""

OPENSEARCH_VARIANTS = 100
"""A read from OpenSearch returns at most this many stored variants for each URL that it asks for."""

OPENSEARCH_CLAUSES = 1000
"""A query that would need more clauses scores each word's rarer inflections as a constant."""

OPENSEARCH_PURGE_ROUNDS = 5
"""After a crawl is forgotten, OpenSearch is asked at most this many times to expunge deleted pages."""

OPENSEARCH_PURGE_SECONDS = 20.0
"""Those requests are this far apart, because OpenSearch retains recent deletions for its replicas."""

OPENSEARCH_ATTEMPTS = 6
"""Pages that OpenSearch is too busy for are sent this many times; then the barrel goes back to its last commit."""
