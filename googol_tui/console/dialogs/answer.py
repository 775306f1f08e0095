"""The dialog that streams an AI answer, with its sources."""

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.dialogs.job import JobDialog
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.footer import Footer
from googol_tui.console.widgets.url_rows import UrlRows
from rmi.client import chat_service
from rmi.errors import GoogolError
from rmi.jobs import Discard, JobEvent, Sources, Words
from rmi.searches import Passage


class SourceList(UrlRows[Passage]):
    def draw(self, row: Passage, line: int, width: int) -> Content:
        return Content.assemble(
            (f"[{self.rows.index(row) + 1}] ", theme.KEY),
            theme.text(row.title),
            "  ",
            theme.text(theme.short_url(row.url), theme.LINK),
        )

    def url_of(self, row: Passage) -> str:
        return row.url

    def browser_url_of(self, row: Passage) -> str:
        return wording.section_url(row)


class AnswerDialog(JobDialog):
    def __init__(self, remote: Remote, question: str) -> None:
        super().__init__(remote, question, "Ask a question about your sites")
        self._answer = ""
        self._frame = Vertical(classes="dialog large")
        self._text = Static(theme.hint("Type a question and press `enter`."), id="answer")
        self._sources = SourceList("Sources")

    def compose(self) -> ComposeResult:
        self._frame.border_title = "AI answer"
        self._sources.display = False
        with self._frame:
            yield self.box
            yield VerticalScroll(self._text)
            yield self._sources
        yield Footer()

    def start(self, words: str) -> str:
        return self.remote.gateway.ask(words, chat_service(self.remote.cluster))

    def show_start(self) -> None:
        self._answer = ""
        self._sources.display = False
        self._text.update(theme.hint("Reading the top results…"))
        self._frame.border_subtitle = "answering…"

    def show_event(self, event: JobEvent) -> None:
        if isinstance(event, Sources):
            self._sources.show(event.passages, keep=False)
            self._sources.display = bool(event.passages)
        if isinstance(event, Sources | Discard):
            self._answer = ""
            self._text.update(theme.hint(f"{wording.WAITING_FOR_MODEL} `esc` stops."))
        elif isinstance(event, Words) and event.text:
            self._answer += event.text
            self._text.update(self._styled_answer())

    def show_end(self, error: GoogolError | None) -> None:
        self._frame.border_subtitle = "written by a model: check the sources" if self._answer else ""
        if error:
            so_far = self._styled_answer() + "\n\n" if self._answer else Content()
            self._text.update(
                so_far + theme.hint(str(error), heading="The answer broke off" if so_far else "No answer", error=True)
            )
        elif not self._answer:
            self._text.update(theme.hint(f"{wording.NO_SOURCES} Try other words."))

    def _styled_answer(self) -> Content:
        return Content(wording.plain_lines(self._answer)).highlight_regex(
            r"\[\d+(?:\s*[-–,]\s*\d+)*\]", style=theme.KEY
        )
