"""The one definition of characters that are unsafe to store or show. Every process may use it."""

import re

CONTROL_CHARACTERS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\xad\u202a-\u202e\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")
"""Controls other than the line feed, soft hyphens, direction overrides, surrogates and noncharacters."""


def printable(text: str) -> str:
    """The text without control characters. Line feeds stay, but tabs and other white space controls do not."""
    return text if text.replace("\n", " ").isprintable() else CONTROL_CHARACTERS.sub("", text)


def single_line(text: str) -> str:
    """The text on one line, with white space collapsed and no control characters."""
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(CONTROL_CHARACTERS.sub("", line).split())
