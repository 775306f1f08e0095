"""Finishes a query that is being typed. Runs in the gateway."""

from itertools import islice

from msgspec.structs import replace

from nodes.searching.analysis import tokenizer
from nodes.searching.query.parser import open_quote, parse, printable
from nodes.searching.scatter import Scatter, Shards
from rmi.errors import InvalidQuery
from rmi.limits import searching as limits
from rmi.queries import Clause


def suggest(words: str, shards: Shards, guest: bool = False) -> list[str]:
    """Whole queries that finish the last word and have results, the likeliest first. They close an open quote."""
    run = Scatter(shards, guest)
    if not (quote := open_quote(words)):
        return _completions(words, run)[: limits.SUGGESTIONS]
    at, closing = quote
    if words[:at].endswith("-"):
        return []
    unquoted = _completions(f"{words[:at]} {words[at + 1 :]}", run)
    phrases = (f"{whole[:at]}{words[at]}{whole[at + 1 :]}{closing}" for whole in unquoted)
    fitting = (phrase for phrase in phrases if len(phrase) <= limits.QUERY_CHARACTERS)
    return list(islice((one for one in fitting if run.count(parse(one))), limits.SUGGESTIONS))


def _completions(words: str, run: Scatter) -> list[str]:
    try:
        query = parse(words, prefix=True)
    except InvalidQuery:
        return []
    if not query.required or (last := query.required[-1][-1]).kind != "prefix" or last.in_title:
        return []
    within = replace(query, required=query.required[:-1])
    head = printable(words).removesuffix(last.text)
    if endings := run.complete(last.text, within):
        return [head + ending for ending in endings]
    # No compound such as `os.path` has this prefix, but its last word may be completed.
    begun = tokenizer.split(last.text)[-1]
    lead = last.text.removesuffix(begun)
    if not lead or begun.isdigit():
        return []
    within.required.append([Clause("words", lead)])
    return [head + lead + ending for ending in run.complete(begun, within)]
