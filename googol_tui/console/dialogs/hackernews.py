"""The dialog that indexes Hacker News stories."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.dialogs.job import JobDialog
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.field import Field
from googol_tui.console.widgets.footer import Footer
from googol_tui.console.widgets.url_rows import UrlRows
from rmi.client import hackernews_networks, hackernews_url
from rmi.errors import GoogolError
from rmi.jobs import Added, JobEvent, Missed, Progress


class StoryList(UrlRows[Added | Missed]):
    row_lines = 2

    def draw(self, row: Added | Missed, line: int, width: int) -> Content:
        added = isinstance(row, Added)
        if line == 0:
            outcome = theme.state("indexed", "added ") if added else theme.state("failed", "missed")
            return outcome + "  " + theme.text(row.title, "bold")
        detail = theme.message(row.reason, theme.MUTED) if isinstance(row, Missed) else theme.text(row.url, theme.LINK)
        return detail.pad_left(10)

    def url_of(self, row: Added | Missed) -> str:
        return row.url


class HackerNewsDialog(JobDialog):
    def __init__(self, remote: Remote, words: str) -> None:
        super().__init__(remote, words, "Words that a top story must contain")
        self._networks = Field(placeholder="Private networks that stories may link into (optional)", compact=True)
        self._progress = Static(id="progress")
        self._stories = StoryList()

    def compose(self) -> ComposeResult:
        self._stories.hint = theme.hint("Type some words and press `enter`. Only the stories' own pages are indexed.")
        with Vertical(classes="dialog large") as frame:
            frame.border_title = "Hacker News"
            yield from (self.box, self._progress, self._stories, self._networks)
        yield Footer()

    def start(self, words: str) -> str:
        cluster, typed = self.remote.cluster, self._networks.value.replace(",", " ").split()
        return self.remote.gateway.hackernews(words, hackernews_url(cluster), (*hackernews_networks(cluster), *typed))

    def show_start(self) -> None:
        self._progress.update(theme.hint("Asking for the top stories…"))
        self._stories.show_hint(theme.hint("Stories appear here as they are added. `esc` stops."))

    def show_event(self, event: JobEvent) -> None:
        if isinstance(event, Added | Missed):
            self._stories.show(sorted([*self._stories.all_rows, event], key=lambda story: isinstance(story, Missed)))
        elif isinstance(event, Progress):
            counts = theme.text(f" {event.done:,}/{event.total:,} {event.stage}")
            self._progress.update(theme.bar(event.done, event.total, 20) + counts)

    def show_end(self, error: GoogolError | None) -> None:
        added = sum(isinstance(story, Added) for story in self._stories.all_rows)
        summary = wording.stories_added(added, len(self._stories.all_rows) - added)
        self._progress.update(theme.message(f"✗ {error}", "$text-error") if error else theme.text(summary, "bold"))
        if not self._stories.all_rows:
            self._stories.show_hint(theme.hint("Press `enter` to try again, with these words or others."))
