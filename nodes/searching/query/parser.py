"""Parses the query language. Nothing is a syntax error: what is not an operator is words. Runs in the gateway."""

import re
import unicodedata
from itertools import pairwise

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.compounds import flags_in
from rmi.dates import DATE_FILTERS, first_day
from rmi.errors import InvalidQuery
from rmi.limits import searching as limits
from rmi.queries import FILTER_KINDS, FILTER_OPERATORS, Clause, ClauseKind, Query
from rmi.searches import SearchRequest

_QUOTES = '"“”„«»'
_CLOSING = {"“": "”", "„": "“", "«": "»", "»": "«"}
# A minus before one letter, a number or another minus is a flag or a sign, as in `python -m venv`.
_PIECE = re.compile(
    rf"""(?P<minus>-(?![a-z](?!\S))(?=[^\W\d]|\d+[^\W\d]|[{_QUOTES}]))?
         (?:(?P<operator>title|intitle|{"|".join(FILTER_OPERATORS)}):(?=[^\s:]))?
         (?:[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)[{_QUOTES}]|(?P<bare>\S+))""",
    re.VERBOSE | re.IGNORECASE,
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
"""Unlike in stored text, a soft hyphen stays: it must not split its word."""
_URL = re.compile(r"https?://[^/]", re.IGNORECASE)


def printable(typed: str) -> str:
    """The same length, with spaces for control characters and lone surrogates."""
    return _UNPRINTABLE.sub(" ", typed)


def parse(typed: str, prefix: bool = False, command: bool = False) -> Query:
    """With `prefix`, a last word that nothing follows may be unfinished. In a `command`, `-word` is a flag."""
    typed = printable(typed)
    _check(typed)
    required: list[list[Clause]] = []
    excluded: list[Clause] = []
    pieces = list(_PIECE.finditer(typed))
    joining = False
    for index, piece in enumerate(pieces):
        between = 0 < index < len(pieces) - 1 and not (pieces[index - 1]["minus"] or pieces[index + 1]["minus"])
        if piece[0] in ("OR", "AND") and between and required and not joining:
            joining = piece[0] == "OR"
            continue
        clause = _clause(piece, prefix and piece.end() == len(typed))
        if command and _is_flag(piece):
            required.append([Clause("words", piece[0], piece.start())])
        elif piece["minus"]:
            excluded.append(clause)
        elif joining:
            required[-1].append(clause)
        elif clause.text.strip():
            required.append([clause])
        joining = False
    return Query(_with_alternative_filters(required), excluded)


def parse_request(request: SearchRequest, words: str, command: bool = False) -> Query:
    """The query for these words, with the request's filters."""
    filters = [
        Clause(kind, text)
        for kind in FILTER_KINDS
        for value in getattr(request, kind)
        for text in filter(None, map(str.strip, value.split(",") if kind in ("type", "lang") else [value]))
    ]
    if len(filters) > limits.QUERY_WORDS or sum(len(clause.text) for clause in filters) > limits.QUERY_CHARACTERS:
        raise InvalidQuery(
            f"Too many filters: at most {limits.QUERY_WORDS}, of {limits.QUERY_CHARACTERS:,} characters in all."
        )
    for clause in filters:
        if clause.kind in DATE_FILTERS and not first_day(clause.text):
            raise InvalidQuery(
                f"{clause.kind} must be a date such as 2026, 2026-03 or 2026-03-31, not {clause.text!r:.40}."
            )
    if words.strip() or not (filters or request.facets):
        query = parse(words, request.prefix, command)
    else:
        query = Query([] if filters else [[Clause("site", "")]])
    required = _with_alternative_filters([*query.required, *([clause] for clause in filters)])
    return Query(required, query.excluded, guest=request.guest, facets=request.facets)


def _with_alternative_filters(groups: list[list[Clause]]) -> list[list[Clause]]:
    """Several filters of one kind mean any of them."""
    merged: dict[str | int, list[Clause]] = {}
    for number, group in enumerate(groups):
        kind = group[0].kind
        alike = kind in FILTER_KINDS and all(clause.kind == kind for clause in group)
        merged.setdefault(kind if alike else number, []).extend(group)
    return list(merged.values())


def open_quote(typed: str) -> tuple[int, str] | None:
    """The offset of a quote that is never closed, and the sign that would close it."""
    quotes = [at for at, sign in enumerate(typed) if sign in _QUOTES]
    return (quotes[-1], _CLOSING.get(typed[quotes[-1]], '"')) if len(quotes) % 2 else None


def normalise_query(words: str) -> str:
    """One form for the queries that differ only in case and spacing. `OR` is not `or`."""
    chunks = unicodedata.normalize("NFKC", printable(words)).split()
    return " ".join(chunk if chunk in ("OR", "AND") else chunk.lower() for chunk in chunks)


def unquoted(typed: str) -> str:
    """With plain words in place of the phrases that have no minus and no operator."""
    return _PIECE.sub(
        lambda piece: piece[0] if piece["minus"] or piece["operator"] else piece["quoted"] or piece[0], typed
    )


def flags_of(typed: str) -> list[str]:
    """The exclusions that `parse` takes for flags in a command."""
    return [piece[0] for piece in _PIECE.finditer(printable(typed)) if _is_flag(piece)]


def as_command(typed: str) -> Query | None:
    """Matches the pages that show an exclusion as a flag after the same word, as `rm -rf`. None without exclusions."""
    pairs = pairwise(_PIECE.finditer(printable(typed)))
    phrases = [Clause("phrase", f"{before[0]} {piece[0]}") for before, piece in pairs if _is_flag(piece)]
    return Query([phrases[: limits.RANKED_WORDS]]) if phrases else None


def _is_flag(piece: re.Match[str]) -> bool:
    return bool(piece["minus"] and piece["bare"] and not piece["operator"] and flags_in(piece[0]))


def _check(typed: str) -> None:
    if not typed.strip():
        raise InvalidQuery("The query is empty. Type a word to search for.")
    if len(typed) > limits.QUERY_CHARACTERS:
        raise InvalidQuery(f"The query is too long: {len(typed):,} characters, of at most {limits.QUERY_CHARACTERS:,}.")
    if (count := len(tokenizer.split(typed))) > limits.QUERY_WORDS:
        raise InvalidQuery(f"The query is too long: {count:,} words, of at most {limits.QUERY_WORDS:,}.")


def _clause(piece: re.Match[str], unfinished: bool) -> Clause:
    operator = (piece["operator"] or "").lower()
    group = "bare" if piece["quoted"] is None else "quoted"
    text = piece[group]
    kind: ClauseKind
    if operator in DATE_FILTERS and not first_day(text):
        return Clause("words", piece[0].removeprefix("-"), piece.start("operator"))
    if operator in FILTER_OPERATORS:
        kind = FILTER_OPERATORS[operator]
    elif group == "quoted":
        kind = "phrase"
    elif _URL.match(text):
        kind = "url"
    elif unfinished and not piece["minus"] and text[-1].isalnum() and not tokenizer.is_unspaced(text[-1]):
        kind = "prefix"
    else:
        kind = "words"
    return Clause(kind, text, piece.start(group), operator.endswith("title"))
