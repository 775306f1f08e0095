"""The link that a result or a cited passage opens."""

from urllib.parse import quote


def section_link(url: str, anchor: str | None) -> str:
    """The URL of a page's section. A hash route such as `#/guide` already fills the fragment, and gets no anchor."""
    return f"{url}#{quote(anchor, safe='/?:@!$&()*+,;=')}" if anchor and "#" not in url else url
