"""What the user can do about a URL that was left out, by reason code. Used by the frontier.

The reasons that are not here, such as `scope` and `depth`, have their next step in their own sentence.
"""

_OWN_SITE = "If the site is yours, change that, or give the crawl --ignore-robots."
_DEAD_LINK = "Correct the link to it, or leave it out with --exclude."
_AS_A_PAGE = "To make it searchable, publish its text as a page or a PDF."
_SMALLER = "To make it searchable, publish it in smaller parts."
_ORDINARY = "If it is an ordinary page, start a crawl at it."
_STEPS = {
    "robots": _OWN_SITE,
    "noindex": _OWN_SITE,
    "nofollow": _OWN_SITE,
    "excluded": "Remove that pattern to include it.",
    "http_404": _DEAD_LINK,
    "http_410": _DEAD_LINK,
    "invalid_url": _DEAD_LINK,
    "url_too_long": "Link to it by a shorter address.",
    "content_type": _AS_A_PAGE,
    "empty": _AS_A_PAGE,
    "no_text": "It is indexed by the first round that finds text in it.",
    "encrypted": "To make it searchable, publish a copy without one.",
    "too_large": _SMALLER,
    "too_many_links": _SMALLER,
    "login": "Check the crawl's credentials.",
    "logout": _ORDINARY,
    "action": _ORDINARY,
}


def next_step(reason: str, failed: bool, crawl: int) -> str:
    """A sentence as `rmi.advice` describes them, or nothing."""
    retry = f"Once that is put right, `googol recrawl {crawl}` tries it again."
    return _STEPS.get(reason, retry if failed else "")
