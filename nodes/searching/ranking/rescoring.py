"""Rescores the best matches by links, passages and meaning. Runs in the gateway, or in a cluster's only partition."""

from math import log1p, log10

from rmi.limits import searching as limits
from rmi.queries import Hit

ANCHOR_TEXT = 0.8
"""Times the logarithm of the number of pages whose anchor text is the query."""
PRIOR_SHARE = 0.25
"""The most that inbound links add to a score, as a share of it. Half of that is reached at `PRIOR_LINKS`."""
PRIOR_LINKS = 10
PASSAGE = 5.0
"""Times the score of the best passage."""
MEANING_SHARE = 0.55
"""In a relaxed search, the part of the final order that the meaning decides."""
UNRELATED, RELATED = 0.15, 0.4
"""Similarities are scaled from at least the first to at least the second, so that weak ones stay weak."""
_LEAST_SIMILARITY, _FOR_TENFOLD_PAGES, _FOR_UNKNOWN_WORDS = 0.17, 0.035, 0.1


def least_similarity(pages: int, known: bool) -> float:
    """What a page needs to match by meaning alone.

    The more pages there are, the nearer the nearest is by chance. Without a word that the model knows the query may be
    gibberish, which is somewhat like any code or list of names.
    """
    return _LEAST_SIMILARITY + _FOR_TENFOLD_PAGES * log10(max(pages, 1)) + (0 if known else _FOR_UNKNOWN_WORDS)


def final_score(hit: Hit) -> float:
    prior = PRIOR_SHARE * hit.inbound / (hit.inbound + PRIOR_LINKS)
    gain = ANCHOR_TEXT * log1p(hit.anchor_votes) + PASSAGE * hit.passage_score
    score = (hit.score + hit.weight * gain) * (1 + prior)
    # However many pages link to a hub, such as a table of contents, it gets no more than its text score.
    return score / (1 + PRIOR_SHARE) if hit.hub else score


def in_order(hits: list[Hit]) -> list[Hit]:
    """Only a fixed number of the best are reordered, so a match keeps its place whichever page is asked for."""
    pinned = sorted([hit for hit in hits if hit.pin is not None], key=lambda hit: hit.pin or 0)
    hits = sorted([hit for hit in hits if hit.pin is None], reverse=True)
    best, rest = hits[: limits.RESCORED_MATCHES], hits[limits.RESCORED_MATCHES :]
    hits = sorted(best, key=final_score, reverse=True) + rest
    return pinned + (_mixed(hits) if any(hit.similarity is not None for hit in hits) else hits)


def _mixed(hits: list[Hit]) -> list[Hit]:
    """Mixes the best by words with the best by meaning, each scaled from 0 to 1. Exact matches keep their lead."""
    most = limits.MIXED_MATCHES
    words = {
        hit.id: final_score(hit) if at < limits.RESCORED_MATCHES else hit.score for at, hit in enumerate(hits[:most])
    }
    words = _scaled(words, min(words.values()) if len(words) == most else 0, 0)
    similar = sorted([(hit.similarity, hit.id) for hit in hits if hit.similarity is not None], reverse=True)[:most]
    least = max(similar[-1][0] if len(similar) == most else 0, UNRELATED)
    meaning = _scaled({page: similarity for similarity, page in similar}, least, RELATED)

    def mixed(hit: Hit) -> tuple[bool, float]:
        by_words = words.get(hit.id, 0)
        # A page without vectors, such as one in another language, must not lose by that.
        if hit.similarity is None or hit.exact:
            return hit.exact, by_words
        return False, (1 - MEANING_SHARE) * by_words + MEANING_SHARE * hit.weight * meaning.get(hit.id, 0)

    best = [hit for hit in hits if hit.id in words or hit.id in meaning]
    return sorted(best, key=mixed, reverse=True) + [
        hit for hit in hits if hit.id not in words and hit.id not in meaning
    ]


def _scaled(scores: dict[int, float], zero: float, least_top: float) -> dict[int, float]:
    span = max(least_top, *scores.values()) - zero
    return {page: max(score - zero, 0) / span if span > 0 else 0 for page, score in scores.items()}
