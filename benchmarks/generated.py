"""Generates sites of any size. Words and links follow Zipf's law, as they do on real sites.

The pages are written as static files beforehand, so that serving them takes almost no CPU from the crawl.
"""

import random
from array import array
from itertools import accumulate, product
from pathlib import Path

_SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnprstvz" for vowel in "aeiou"]
_VOCABULARY = 300_000
_STREAM_WORDS = 4_000_000
_CHILDREN = 10
_LINKS_ON_A_LIST = 2000


class Language:
    """Made-up words, the commonest first and shortest, and running text in them."""

    def __init__(self) -> None:
        self.random = random.Random(0)
        short = ["".join(syllables) for syllables in product(_SYLLABLES, repeat=2)]
        self.random.shuffle(short)
        longer = ("".join(self.random.choices(_SYLLABLES, k=self.random.randint(3, 5))) for _ in range(_VOCABULARY))
        self.words = list(dict.fromkeys([*short[:500], *longer]))
        weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        stream = self.random.choices(self.words, cum_weights=weights, k=_STREAM_WORDS)
        # One string and each word's offset in it, so that a phrase costs a single slice.
        self._text = " ".join(stream)
        self._offsets = array("I", accumulate((len(word) + 1 for word in stream), initial=0))

    def phrase(self, fewest: int, most: int) -> str:
        first, extra = divmod(self.random.getrandbits(40), most - fewest + 1)
        first %= _STREAM_WORDS - most
        return self._text[self._offsets[first] : self._offsets[first + fewest + extra] - 1]

    def mistyped(self) -> str:
        """A fairly common word with two neighbouring letters swapped."""
        word = self.random.choice(self.words[500:5000])
        at = self.random.randrange(1, len(word) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def path_of(page: int) -> str:
    return f"/{page // 1000}/{page}.html" if page else "/"


def write_site(folder: Path, pages: int, language: Language) -> None:
    """A tree of articles of about 500 words, with cross links. Every page links to the home page."""
    chance = language.random

    def link(page: int) -> str:
        return f'<a href="{path_of(page)}">{language.phrase(1, 4)}</a>'

    def section() -> str:
        sentences = ". ".join(language.phrase(6, 24).capitalize() for _ in range(chance.randint(4, 12)))
        # A log-uniform number is a rank under Zipf's law.
        popular = " ".join(link(int(pages ** chance.random())) for _ in range(3))
        return f"<h2>{language.phrase(2, 5)}</h2><p>{sentences}. {popular} {link(chance.randrange(pages))}</p>"

    menu = "".join(link(page) for page in range(min(pages, _CHILDREN)))
    for page in range(pages):
        sections = "".join(section() for _ in range(1 + int(chance.lognormvariate(1, 0.7))))
        children = range(page * _CHILDREN + 1, min((page + 1) * _CHILDREN + 1, pages))
        contents = "".join(f"<li>{link(child)}</li>" for child in children)
        _write(folder, path_of(page), language.phrase(3, 7), f"{sections}<ul>{contents}</ul>", menu)


def write_lists(folder: Path, urls: int, language: Language) -> None:
    """Few pages that link to at least `urls` others, which fills a frontier quickly. The others do not exist."""
    lists = range(urls // _LINKS_ON_A_LIST + 1)
    _write(folder, "/", "Lists", "".join(f'<a href="/lists/{number}.html">{number}</a>' for number in lists))
    for number in lists:
        names = (f"{language.phrase(2, 4).replace(' ', '-')}-{item}" for item in range(_LINKS_ON_A_LIST))
        links = "".join(f'<li><a href="/articles/{number}/{name}.html">{name}</a></li>' for name in names)
        _write(folder, f"/lists/{number}.html", language.phrase(3, 7), f"<ul>{links}</ul>")


def _write(folder: Path, path: str, title: str, content: str, menu: str = "") -> None:
    file = folder / (path[1:] or "index.html")
    if not file.parent.exists():
        file.parent.mkdir(parents=True)
    file.write_text(
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head>'
        f"<body><nav>{menu}</nav><main><h1>{title}</h1>{content}</main></body></html>"
    )
