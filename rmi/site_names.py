"""Shows a site's name once in a list of results, on the web page and in the terminal."""

from collections.abc import Iterable, Iterator

from rmi.searches import Result


def with_new_site_names(results: Iterable[Result]) -> Iterator[tuple[Result, str | None]]:
    """Each result, with its site's name if no earlier result has that name."""
    seen: set[str | None] = set()
    for result in results:
        yield result, None if result.site_name in seen else result.site_name
        seen.add(result.site_name)
