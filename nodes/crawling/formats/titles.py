"""Recognises the titles that programs give to files whose authors gave none."""

import re

from nodes.crawling.text import label

_PLACEHOLDER = re.compile(
    r"""\W* | microsoft[ ](?:office[ ])?(?:word|excel|powerpoint)[ ]-[ ].*
      | .*\.(?:do[ct][xm]?|xl[st][xmb]?|p[po][ts][xm]?|od[tsp]|rtf|pdf|dvi|tex|indd|qxd|txt)
      | (?:untitled|unknown|no[ ]slide|new)[ ]?(?:title|document|presentation|spreadsheet)?[ -]?\d*
      | (?:word[ ])?do[ck]ument[oe]?[ ]?\d* | (?:book|sheet|slide|presentation|title)[ ]?\d*
      | powerpoint[ -]pr[eä]sentati\w+ | a?pr[eé]senta\w+[ ](?:\w+[ ])?powerpoint
    """,
    re.I | re.X,
)


def useful_title(declared: str) -> str:
    """The title, or nothing for one such as "Microsoft Word - Document1", "Untitled" or a file's name."""
    title = label(declared)
    return "" if _PLACEHOLDER.fullmatch(title) else title
