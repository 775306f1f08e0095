"""Queries drawn from the sites' own files, so that no engine has a say in them."""

import random
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from parsel import Selector

_PAGES = 1500
_BLOCKS = "//title | //h1 | //h2 | //h3 | //p"


class Queries:
    """One to three neighbouring words of a title, a heading or a paragraph. No query comes twice."""

    def __init__(self, folders: list[Path]) -> None:
        self._random = random.Random(0)
        files = sorted(file for folder in folders for file in folder.rglob("*.html"))
        self._pages = [page for file in self._random.sample(files, min(_PAGES, len(files))) if (page := _blocks(file))]
        self._fresh = self._draw()

    def take(self, count: int) -> list[str]:
        if len(queries := list(islice(self._fresh, count))) < count:
            raise SystemExit("These sites are too small for so many distinct queries. Lower --queries or --runs.")
        return queries

    def _draw(self) -> Iterator[str]:
        seen: set[str] = set()
        repeats = 0
        while repeats < 1000:
            words = self._random.choice(self._random.choice(self._pages))
            first = self._random.randrange(len(words))
            query = " ".join(words[first : first + self._random.choice([1, 2, 2, 3])])
            repeats = repeats + 1 if query in seen else 0
            if not repeats:
                seen.add(query)
                yield query


def _blocks(file: Path) -> list[list[str]]:
    root = Selector(file.read_text(encoding="utf-8", errors="replace"), type="html").root
    texts = ("".join(block.itertext()).lower() for block in root.xpath(_BLOCKS))
    return [words for text in texts if (words := re.findall(r"\b[^\W\d_]{3,}\b", text))]
