"""Rescores the best matches by their links. Runs in the gateway, or in the barrel if there is one partition."""

from math import log1p

from rmi.limits import searching as limits
from rmi.queries import Hit

ANCHOR_TEXT = 0.8
"""Times the logarithm of the number of pages whose anchor text is the query."""
PRIOR_SHARE = 0.25
"""The most that inbound links add to a score, as a share of it. Half of that is reached at `PRIOR_LINKS`."""
PRIOR_LINKS = 10


def final_score(hit: Hit) -> float:
    prior = PRIOR_SHARE * hit.inbound / (hit.inbound + PRIOR_LINKS)
    score = (hit.score + ANCHOR_TEXT * log1p(hit.anchor_votes)) * (1 + prior)
    # However many pages link to a hub, such as a table of contents, it gets no more than its text score.
    return score / (1 + PRIOR_SHARE) if hit.hub else score


def in_order(hits: list[Hit]) -> list[Hit]:
    """Only a fixed number of the best are reordered, so a match keeps its place whichever page is asked for."""
    hits = sorted(hits, reverse=True)
    best, rest = hits[: limits.RESCORED_MATCHES], hits[limits.RESCORED_MATCHES :]
    return sorted(best, key=final_score, reverse=True) + rest
