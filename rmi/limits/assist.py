"""Hacker News and AI answers"""

CONNECT_SECONDS = 10.0
"""An outside service must accept a connection within this time."""

STORIES = 500
"""This many top stories are read, which is all that the official API lists."""

STORY_REQUESTS = 16
"""This many requests go to the Hacker News API at once."""

STORY_SECONDS = 15.0
"""One answer of that API must arrive within this time."""

STORY_ATTEMPTS = 2
"""A request to that API is made this many times before it counts as failed."""

STORY_FAILURES = 32
"""After this many stories in a row fail to load, the API counts as down."""

STORY_BYTES = 1_048_576
"""A larger answer of that API is refused."""

LINKED_PAGES_SECONDS = 180.0
"""The job waits this long for the stories' pages; later ones are reported as missed, and still indexed if they come."""

PASSAGES = 5
"""An answer is grounded in this many passages at most."""

CHAT_SILENCE_SECONDS = 120.0
"""The chat service may be silent this long, as it is while it loads a model."""

ANSWER_DELAY_SECONDS = 0.4
"""An answer's first words are sent this much later, since a `</think>` may yet show that they were thinking."""

ANSWER_SECONDS = 600.0
"""A whole answer must arrive within this time."""

ANSWER_CHARACTERS = 8_000
"""A longer answer is cut there and ends with an ellipsis."""

SERVICE_MESSAGE_CHARACTERS = 300
"""This much of the chat service's own error message is shown."""

ANSWER_BYTES = 16_777_216
"""The chat service may send this much for one answer, its thinking included."""

MCP_RESULTS = 25
"""The most passages that one search of `googol mcp` gives."""

MCP_PART_CHARACTERS = 20_000
"""Its `read_page` gives a longer page in parts."""
