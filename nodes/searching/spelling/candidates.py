"""What one partition's vocabulary says of a word: what it may be a slip for, and how it may go on."""

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.analyzer import ACCENTED
from nodes.searching.engines.base import Plan, Searcher
from rmi.limits import searching as limits
from rmi.queries import Spelling

RARER = 20
"""A word that some page holds is taken for a slip only if its neighbour is this many times as common."""
_TWO_SLIPS_FROM = 8


def spell(engine: Searcher, word: str, plan: Plan, pages: int) -> Spelling:
    """`plan` matches the pages that hold the word, of `pages` in all."""
    count, form = engine.count(plan), tokenizer.fold(word)
    seen = bool(count and engine.frequencies("forms", [form])[0])
    if (seen and count * RARER > pages) or len(form) < 2:
        return Spelling(count, seen, [])
    near = engine.neighbours(form, 2 if len(form) >= _TWO_SLIPS_FROM and not count else 1)
    return Spelling(count, seen, [(other, n) for other, n in near if other != form and tokenizer.is_word(other)])


def complete(engine: Searcher, prefix: str, within: Plan) -> list[tuple[str, float]]:
    """A word is likely when many of the matches hold it, and few other pages."""
    most = limits.SUGGESTIONS * 6
    found = [
        one
        for one in engine.terms("forms", prefix, most, within)
        if tokenizer.is_word(one[0]) == tokenizer.is_word(prefix)
    ]
    if not found:
        return []
    spelt, pages = accents(engine, prefix, most), engine.frequencies("forms", [form for form, _ in found])
    return [(spelt.get(form, form), n * n / max(total, n)) for (form, n), total in zip(found, pages, strict=True)]


def accents(engine: Searcher, prefix: str, most: int) -> dict[str, str]:
    """The usual accents of the folded words that begin so, where at least half of their pages use them."""
    found = [(form.split(ACCENTED), count) for form, count in engine.terms("forms", ACCENTED + prefix, most)]
    pages = engine.frequencies("forms", [parts[1] for parts, _ in found]) if found else []
    return {parts[1]: parts[-1] for (parts, count), total in zip(found, pages, strict=True) if 2 * count >= total}
