"""Formats the text that both the commands and the console show, so that they agree."""

from rmi.condition import condition_of
from rmi.crawls import CrawlInfo, Why
from rmi.searches import Passage, Result, SearchReply
from rmi.section_links import section_link
from rmi.sizes import counted
from rmi.status import Status
from rmi.text import CONTROL_CHARACTERS

_LAYOUT_TO_SPACE = dict.fromkeys(map(ord, "\n\u2028\u2029\u2066\u2067\u2068\u2069"), " ")
"""Line breaks and direction isolates. Stored text may have them, but they would rearrange a terminal's line."""

WAITING_FOR_MODEL = "Waiting for the model…"


def plain(text: str) -> str:
    """The text as one line with no terminal escapes. Its length is unchanged, so offsets into it stay valid."""
    return text if text.isprintable() else CONTROL_CHARACTERS.sub(" ", text).translate(_LAYOUT_TO_SPACE)


def plain_lines(text: str) -> str:
    """As `plain`, with the line feeds kept."""
    return "\n".join(plain(line) for line in text.split("\n"))


def milliseconds(ms: float) -> str:
    return f"{ms:.1f} ms" if ms < 100 else f"{ms:,.0f} ms"


def section_url(found: Result | Passage) -> str:
    """The URL of the section that matched."""
    return section_link(found.url, found.anchor)


def search_notices(reply: SearchReply) -> list[str]:
    """How these results differ from what was asked for."""
    notices = []
    if reply.corrected:
        notices.append(f"Showing results for “{plain(reply.corrected)}”.")
    if reply.flags:
        notices.append(f'Searched for {plain(" ".join(reply.flags))} as typed. To exclude a word, write -"word".')
    if reply.relaxed:
        notices.append("These pages may not have every word.")
    if reply.partial:
        notices.append("Partial results: a part of the index cannot be reached, so some pages may be missing.")
    return notices


def search_totals(reply: SearchReply) -> str:
    totals = f"{counted(reply.total, 'result')} in {milliseconds(reply.took_ms)}"
    return f"{totals} · page {reply.page:,} of {reply.pages:,}" if reply.pages > 1 else totals


def crawl_note(crawl: CrawlInfo) -> str:
    """The crawl's note, followed by the reason code if it is not healthy. The console passes it through `reword`."""
    return " ".join(filter(None, [crawl.note, crawl.cause and f"({crawl.cause})"]))


def explanation(why: Why) -> str:
    """What became of a URL, and where it was found. The console passes it through `reword`."""
    return plain(f"{why.reason} Found on {why.found_on}" if why.found_on else why.reason)


def unhealthy_crawls(status: Status) -> str:
    """How many crawls are not healthy, such as `2 crawls need attention`. Empty if all are."""
    count = sum(crawl.health != "ok" for crawl in status.crawls)
    return f"{counted(count, 'crawl needs', 'crawls need')} attention" if count else ""


def crawl_counts(crawl: CrawlInfo) -> str:
    """The number of indexed pages, and each other count that is not zero."""
    return ", ".join(f"{count:,} {state}" for state, count in crawl.counts.items() if count or state == "indexed")


def crawl_progress(*crawls: CrawlInfo) -> tuple[int, int]:
    """URLs requested in this round, and that number plus the queued ones."""
    visited = sum(crawl.visited for crawl in crawls)
    return visited, visited + sum(crawl.queued for crawl in crawls)


def cluster_totals(status: Status) -> str:
    mean = f", mean {milliseconds(status.avg_response_ms)}" if status.answered else ""
    searches = counted(status.searches, "search", "searches") + mean
    return f"{counted(status.pages, 'page')} · {status.queued:,} queued · {searches}"


def cluster_problems(status: Status) -> list[str]:
    """One sentence for each problem that needs the operator."""
    return [plain(problem) for problem in condition_of(status).problems]


def semantic_search(status: Status) -> str:
    semantic = status.semantic
    waiting = f", {counted(semantic.pending, 'page')} to go" if semantic.pending else ""
    return plain(f"Search by meaning: {semantic.state}{waiting}. {semantic.reason or ''}".strip())


def stories_added(added: int, missed: int) -> str:
    summary = f"Added {counted(added, 'story', 'stories')}." if added else "No top story that has the words was added."
    return f"{summary} {missed:,} could not be read." if missed else summary
