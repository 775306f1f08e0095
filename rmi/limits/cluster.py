"""The cluster"""

POLL_SECONDS = 5.0
"""A blocking call returns empty after this, and is made again."""

FIRST_RECONNECT_SECONDS = 0.05
"""The first wait before a node or client tries an absent gateway again."""

RECONNECT_SECONDS = 2.0
"""The longest such wait."""
