"""The marks that stand around what matters in a page's flattened text.

They are Unicode noncharacters. A page that holds them itself can garble only its own text.
"""

BREAK, SECTION, HEADING, TERM, END, LINK, LABEL, LINK_END = map(chr, range(0xFDD0, 0xFDD8))

NEWLINE = "\ufdd8"
"""A break within a block."""
RULE = "\ufdd9"
"""A horizontal rule."""
SMALL_PRINT = "\ufdda"
"""Follows a rule that has an address or small type below it."""
HEADLINE = "\ufddb"
"""Comes before an `h1`."""
COLUMN = "\ufddd"
"""Begins a header cell, which tables of data have and tables of layout lack."""
MENU = "\ufddc"
"""Where a menu was taken away."""
