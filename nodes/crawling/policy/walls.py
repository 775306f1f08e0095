"""A login page or a maintenance notice that stands in for a whole site must not empty the index at a recrawl.

An indexed page that now redirects for the time being, or reads like another page, is doubted and stays as it was. When
the round has run out of URLs, what most of the site ran into is a wall, and the other doubts are taken at their word.
"""

from collections import Counter

from rmi.visits import Failed, Redirected

TEMPORARY = (302, 303, 307)


class Doubts:
    def __init__(self) -> None:
        self.open = True
        self._doubted: dict[str, tuple[str | int, Redirected | None]] = {}

    def add(self, url: str, seen: Redirected | int) -> Failed:
        """`seen` is the redirect, or the fingerprint of the text. Returns what to note of the URL meanwhile."""
        if isinstance(seen, Redirected):
            place = seen.target.partition("?")[0]
            self._doubted[url] = (place, seen)
            return Failed("wall", f"Like most of the site it now redirects to {place}, as to a login.", seen.status)
        self._doubted[url] = (seen, None)
        return Failed("wall", "Like most of the site it now answers with one same page, as in maintenance.", 200)

    def settle(self, pages: int) -> list[tuple[str, Redirected | None]]:
        """Ends the doubting. Returns the URLs that met no wall, each with its redirect if that is what it was."""
        self.open = False
        doubted, self._doubted = self._doubted, {}
        met = Counter(wall for wall, _ in doubted.values())
        return [(url, redirect) for url, (wall, redirect) in doubted.items() if met[wall] <= max(1, pages // 2)]
