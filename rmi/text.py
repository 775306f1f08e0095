"""The one definition of characters that are unsafe to store or show. Every process may use it."""

import re

CONTROL_CHARACTERS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\xad\u202a-\u202e\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")
"""Controls other than the line feed, soft hyphens, direction overrides, surrogates and noncharacters."""

_PLAIN_ASCII = bytes(range(0x20, 0x7F)) + b"\n"


def printable(text: str) -> str:
    """The text without control characters. Line feeds stay, but tabs and other white space controls do not."""
    # Deleting the plain ASCII first is several times quicker than testing each character.
    unusual = text.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII).decode(errors="surrogatepass")
    return CONTROL_CHARACTERS.sub("", text) if CONTROL_CHARACTERS.search(unusual) else text


def single_line(text: str) -> str:
    """The text on one line, with white space collapsed and no control characters."""
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(CONTROL_CHARACTERS.sub("", line).split())
