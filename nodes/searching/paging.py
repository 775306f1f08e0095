"""Converts page numbers, which count from 1, to offsets. Used in the gateway and in barrels."""

from rmi.errors import InvalidQuery

_PAST_ANY_END = 2**40


def first_of(page: int, size: int) -> int:
    """The index of a page's first item."""
    if page < 1:
        raise InvalidQuery(f"There is no page {page}: pages count from 1.")
    return min((page - 1) * size, _PAST_ANY_END)


def page_count(total: int, size: int) -> int:
    return -(-total // size)
