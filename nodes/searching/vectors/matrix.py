"""Nearest neighbours by exhaustive search. Runs in barrels, which import it, and NumPy, once they have vectors.

Only the sign of each dimension is kept in memory. The Hamming distance between those bits picks candidates, and their
stored vectors then give the cosines.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nodes.searching.keys import FOR_GUESTS, FOR_READERS
from rmi.pages import Audience
from rmi.vectors import Meaning

_GUESTS, _READERS, _FIRST, _SEARCHED = 1, 2, 4, 8
"""A row's flags: who sees it, whether it is its page's first, and whether it is a passage. A removed row has none."""
_ROWS_FOR_A_PAGE = 4
_BLOCK_ROWS = 32_768
"""Few enough that the temporary arrays stay in the processor's cache."""


class Signs(NamedTuple):
    """One variant."""

    key: int
    id: int
    audience: Audience
    passages: int
    bits: bytes


class _Rows(NamedTuple):
    """The arrays may be longer than `used`, so that most additions copy nothing."""

    used: int
    keys: NDArray[np.int64]
    ids: NDArray[np.int64]
    flags: NDArray[np.uint8]
    bits: NDArray[np.uint64]
    """One column for each row."""


def signs_of(vectors: bytes, passages: int) -> bytes:
    return _packed(np.frombuffer(vectors, np.int8).reshape(passages, -1)).tobytes() if passages else b""


def _packed(vectors: NDArray[np.int8] | NDArray[np.float32]) -> NDArray[np.uint64]:
    packed = np.packbits(vectors > 0, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)


def similarities(meaning: Meaning, vectors: Sequence[bytes]) -> list[list[float]]:
    """For each page, the similarity of each of its passages."""
    query = np.frombuffer(meaning.vector, np.float32)
    rows = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, len(query)).astype(np.float32)
    # einsum, unlike `@`, starts no threads.
    cosines = np.einsum("ij,j->i", rows, query) / np.sqrt(np.einsum("ij,ij->i", rows, rows).clip(1))
    found = ((cosines - meaning.baseline) / (1 - meaning.baseline)).round(3).tolist()
    ends = np.cumsum([len(one) // len(query) for one in vectors]).tolist()
    return [found[start:end] for start, end in zip([0, *ends], ends, strict=False)]


class SignMatrix:
    """A row for each passage, or one for a page with no vectors. One thread changes it while others search."""

    def __init__(self) -> None:
        none = np.zeros(0, np.int64)
        self._rows = _Rows(0, none, none, np.zeros(0, np.uint8), np.zeros((0, 0), np.uint64))

    def remove(self, keys: Collection[int]) -> None:
        rows = self._rows
        if keys:
            rows.flags[: rows.used][np.isin(rows.keys[: rows.used], list(keys))] = 0

    def add(self, pages: Sequence[Signs]) -> None:
        if not pages:
            return
        counts = np.array([max(page.passages, 1) for page in pages])
        words = max([len(self._rows.bits), *(len(page.bits) // 8 // page.passages for page in pages if page.passages)])
        rows = self._with_room(int(counts.sum()), words)
        new = slice(rows.used, rows.used + int(counts.sum()))
        rows.keys[new] = np.repeat([page.key for page in pages], counts)
        rows.ids[new] = np.repeat([page.id for page in pages], counts)
        rows.flags[new] = np.repeat(list(map(_flags, pages)), counts)
        rows.flags[new][counts.cumsum() - counts] |= _FIRST
        bits = b"".join([page.bits or bytes(8 * words) for page in pages])
        rows.bits[:, new] = np.frombuffer(bits, np.uint64).reshape(new.stop - new.start, words).T
        self._rows = rows._replace(used=new.stop)

    def _with_room(self, more: int, words: int) -> _Rows:
        """Growing also drops the removed rows."""
        rows = self._rows
        if rows.used + more <= len(rows.keys) and words == len(rows.bits):
            return rows
        kept = np.flatnonzero(rows.flags[: rows.used])
        spare = (0, more + len(kept) // 4)
        bits = np.pad(rows.bits[:, kept], ((0, words - len(rows.bits)), spare))
        keys, ids = np.pad(rows.keys[kept], spare), np.pad(rows.ids[kept], spare)
        return _Rows(len(kept), keys, ids, np.pad(rows.flags[kept], spare), bits)

    def _having(self, rows: _Rows, flag: int, guest: bool) -> NDArray[np.bool_]:
        wanted = flag | (_GUESTS if guest else _READERS)
        found: NDArray[np.bool_] = rows.flags[: rows.used] & wanted == wanted
        return found

    def pages(self, guest: bool) -> int:
        return int(np.count_nonzero(self._having(self._rows, _FIRST, guest)))

    def lacking(self, ids: list[int], guest: bool, most: int) -> list[int]:
        """The first of the pages that have no row for this caller."""
        rows, given = self._rows, np.array(ids, np.int64)
        found: list[int] = given[~np.isin(given, rows.ids[: rows.used][self._having(rows, _FIRST, guest)])][
            :most
        ].tolist()
        return found

    def nearest(self, meaning: Meaning, guest: bool, most: int, among: list[int] | None) -> list[int]:
        """The ids of the pages with the nearest passages, the nearest first."""
        rows, query = self._rows, _packed(np.frombuffer(meaning.vector, np.float32)[None])[0]
        wanted = self._having(rows, _SEARCHED, guest)
        if among is not None:
            wanted &= np.isin(rows.ids[: rows.used], among)
        if not wanted.any():
            return []
        distances = np.zeros(rows.used, np.uint16)
        for start in range(0, rows.used, _BLOCK_ROWS):
            block = slice(start, min(start + _BLOCK_ROWS, rows.used))
            for column, word in zip(rows.bits, query, strict=True):
                distances[block] += np.bitwise_count(column[block] ^ word)
        # All rows at the last distance are taken, so that the choice does not depend on the order of the rows.
        cutoff = np.searchsorted(np.bincount(distances[wanted]).cumsum(), most * _ROWS_FOR_A_PAGE)
        near = np.flatnonzero(wanted & (distances <= int(cutoff)))
        ids: list[int] = rows.ids[near][np.lexsort((rows.ids[near], distances[near]))].tolist()
        return list(dict.fromkeys(ids))[:most]


def _flags(page: Signs) -> int:
    audience = _GUESTS * (page.audience in FOR_GUESTS) | _READERS * (page.audience in FOR_READERS)
    return audience | (_SEARCHED if page.passages else 0)
