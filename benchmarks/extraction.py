"""Main content extraction, scored by bag-of-words precision and recall against pages whose content is known.

FILE is JSON Lines, plain or xz-compressed. Each line has a page's `html` and its right `content`, and may have `id`
and `date`. The development split of WCXB, by Murrough Foley (CC BY 4.0), converts to this form. Nothing is fetched.
"""

import json
import lzma
import re
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import click

from benchmarks.report import print_table
from nodes.crawling.html.parser import parse_html
from nodes.crawling.parsed import ParsedDocument, Source
from rmi.documents import Document

_LOST_BELOW_RECALL = 0.5


class _Score(NamedTuple):
    page: str
    precision: float
    recall: float
    date_is_right: bool | None
    """None when the page has no known date."""
    cpu_seconds: float


def overlap(found: str, expected: str) -> tuple[float, float]:
    """Precision and recall over the two texts' words, repeats included."""
    ours, theirs = (Counter(re.findall(r"\w+", text.lower())) for text in (found, expected))
    shared = (ours & theirs).total()
    return shared / max(ours.total(), 1), shared / theirs.total() if theirs else 1.0


def _score(number: int, page: dict[str, Any]) -> _Score:
    source = Source("http://benchmark.invalid/", page["html"].encode(errors="replace"), "utf-8")
    started = time.process_time()
    parsed = parse_html(source)
    seconds = time.process_time() - started
    document = parsed.document if isinstance(parsed, ParsedDocument) else Document("", "")
    date_is_right = document.date == page["date"][:10] if page.get("date") else None
    return _Score(str(page.get("id", number)), *overlap(document.text, page["content"] or ""), date_is_right, seconds)


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--worst", default=0, type=click.IntRange(0), help="Also list this many pages with the lowest recall.")
def main(file: Path, worst: int) -> None:
    with lzma.open(file) if file.suffix == ".xz" else file.open("rb") as lines:
        scores = [_score(number, json.loads(line)) for number, line in enumerate(lines, 1) if line.strip()]
    if not scores:
        raise click.ClickException(f"{file} has no pages.")
    dates = [score.date_is_right for score in scores if score.date_is_right is not None]
    figures = {
        "pages": f"{len(scores):,}",
        "precision": f"{statistics.mean(score.precision for score in scores):.3f}",
        "recall": f"{statistics.mean(score.recall for score in scores):.3f}",
        "pages with under half of their content": str(sum(score.recall < _LOST_BELOW_RECALL for score in scores)),
        "dates right": f"{sum(dates)} of {len(dates)}",
        "CPU for a page, ms": f"{statistics.mean(score.cpu_seconds for score in scores) * 1000:.2f}",
    }
    print_table(list(figures), [list(figures.values())])
    if worst:
        lowest = sorted(scores, key=lambda score: score.recall)[:worst]
        print_table(
            ["page", "precision", "recall"], [[s.page, f"{s.precision:.3f}", f"{s.recall:.3f}"] for s in lowest]
        )


if __name__ == "__main__":
    main()
