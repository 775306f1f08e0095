"""Synonyms and pinned results: what an operator sets to mend searches. The gateway stores and applies them."""

from collections.abc import Iterable

from msgspec import Struct

from rmi.errors import InvalidRequest
from rmi.limits import searching as limits


class Pin(Struct, frozen=True, forbid_unknown_fields=True):
    """Puts the page at `url` first for each of the queries, whatever their case and punctuation."""

    queries: list[str]
    url: str


class Curation(Struct, frozen=True):
    synonyms: list[list[str]] = []
    """Groups of words or phrases. Each member of a group finds the others."""
    pins: list[Pin] = []
    """Of several pins for one query, the earlier comes first."""


def normalised(curation: Curation) -> Curation:
    """The curation as it is stored: without stray spaces and repeats, and with one pin for a URL.

    Raises InvalidRequest for what cannot be used.
    """
    groups: dict[frozenset[str], list[str]] = {}
    for given in curation.synonyms:
        group = _phrases(given, "synonym")
        if not 2 <= len(group) <= limits.SYNONYMS_IN_GROUP:
            raise InvalidRequest(
                f"A group of synonyms needs from 2 to {limits.SYNONYMS_IN_GROUP} different words or phrases, "
                f"and {', '.join(group)!r:.80} has {len(group)}."
            )
        groups.setdefault(folded(group), group)
    queries: dict[str, list[str]] = {}
    for pin in curation.pins:
        url = pin.url.strip()
        if len(url.split()) != 1 or not url.isprintable() or len(url) > limits.QUERY_CHARACTERS:
            raise InvalidRequest(f"A pin needs the address of a page, not {pin.url!r:.80}.")
        queries[url] = _phrases([*queries.get(url, ()), *pin.queries], "pin's query")
        if not queries[url]:
            raise InvalidRequest(f"The pin of {url} needs a query.")
    for count, what in ((len(groups), "groups of synonyms"), (sum(map(len, queries.values())), "pinned queries")):
        if count > limits.CURATED_RULES:
            raise InvalidRequest(f"There may be at most {limits.CURATED_RULES:,} {what}, not {count:,}.")
    return Curation(list(groups.values()), [Pin(found, url) for url, found in queries.items()])


def folded(phrases: Iterable[str]) -> frozenset[str]:
    """Equal for phrases that differ only in order, case and spacing."""
    return frozenset(" ".join(phrase.casefold().split()) for phrase in phrases)


def _phrases(given: Iterable[str], what: str) -> list[str]:
    distinct: dict[str, str] = {}
    for phrase in filter(None, (" ".join(phrase.split()) for phrase in given)):
        if len(phrase) > limits.CURATED_CHARACTERS:
            raise InvalidRequest(f"A {what} may be at most {limits.CURATED_CHARACTERS} characters long.")
        if not phrase.isprintable() or not any(map(str.isalnum, phrase)):
            raise InvalidRequest(f"A {what} must be words, not {phrase!r}.")
        distinct.setdefault(phrase.casefold(), phrase)
    return list(distinct.values())
