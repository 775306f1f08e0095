"""The dialog that streams an AI answer, with its sources."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.timer import Timer

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.dialogs.job import JobDialog
from googol_tui.console.reader.markdown import render_markdown
from googol_tui.console.reader.reader import Reader
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.footer import Footer
from googol_tui.console.widgets.note import Note
from googol_tui.console.widgets.url_rows import UrlRows
from rmi.client import chat_service
from rmi.errors import GoogolError
from rmi.jobs import Discard, JobEvent, Sources, Words
from rmi.searches import Passage, Result

_REDRAW_SECONDS = 0.1


class SourceList(UrlRows[Passage]):
    def draw(self, row: Passage, line: int, width: int) -> Content:
        return Content.assemble(
            (f"[{self.all_rows.index(row) + 1}] ", theme.KEY),
            theme.text(" › ".join(filter(None, [row.title, row.section]))),
            "  ",
            theme.text(theme.short_url(row.url), theme.LINK),
        )

    def url_of(self, row: Passage) -> str:
        return row.url

    def browser_url_of(self, row: Passage) -> str:
        return wording.section_url(row)

    def match_of(self, row: Passage) -> Result:
        return Result(row.url, row.title, row.text, [], 0, row.anchor)


class AnswerDialog(JobDialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "scroll(1)", "Scroll"),
        Binding("up", "scroll(-1)", show=False),
        Binding("pagedown", "scroll(10)", show=False),
        Binding("pageup", "scroll(-10)", show=False),
    ]

    def __init__(self, remote: Remote, question: str) -> None:
        super().__init__(remote, question, "Ask a question about your sites")
        self._answer = ""
        self._frame = Vertical(classes="dialog large")
        self._drawing: Timer | None = None
        self._citations: dict[range, int] = {}
        self._text = Reader(remote)
        self._problem = Note(id="answer-problem")
        self._sources = SourceList("Sources")

    def compose(self) -> ComposeResult:
        self._frame.border_title = "AI answer"
        self._sources.display = False
        self._text.hint = theme.hint("Type a question and press `enter`.")
        with self._frame:
            yield from (self.box, self._text, self._problem, self._sources)
        yield Footer()

    def action_scroll(self, lines: int) -> None:
        self._text.action_move(lines)

    def start(self, words: str) -> str:
        return self.remote.gateway.ask(words, chat_service(self.remote.cluster))

    def show_start(self) -> None:
        self._answer = ""
        self._sources.display = self._problem.display = False
        self._text.show_hint(theme.hint("Reading the top results…"))
        self._frame.border_subtitle = "answering…"

    def show_event(self, event: JobEvent) -> None:
        if isinstance(event, Sources):
            self._sources.show(event.passages, keep=False)
            self._sources.display = bool(event.passages)
        if isinstance(event, Sources | Discard):
            self._answer = ""
            self._text.show_hint(theme.hint(f"{wording.WAITING_FOR_MODEL} `esc` stops."))
        elif isinstance(event, Words) and event.text:
            self._answer += event.text
            if not self._drawing:
                self._drawing = self.set_timer(_REDRAW_SECONDS, self._draw_answer)

    def show_end(self, error: GoogolError | None) -> None:
        self._frame.border_subtitle = "written by a model: check the sources" if self._answer else ""
        self._draw_answer()
        if error and self._answer:
            self._problem.show(theme.hint(str(error), heading="The answer broke off", error=True))
        elif error:
            self._text.show_hint(theme.hint(str(error), heading="No answer", error=True))

    def _draw_answer(self) -> None:
        self._drawing = None
        if self._answer:
            document, styles, self._citations = render_markdown(self._answer, len(self._sources.all_rows))
            self._text.extend(document, styles)

    @on(Reader.Clicked)
    def _open_citation(self, message: Reader.Clicked) -> None:
        for offsets, number in self._citations.items():
            if offsets.start - 1 <= message.offset <= offsets.stop:
                self._sources.set_filter("")
                self._sources.move_to(number - 1)
                self._sources.call_later(self._sources.action_choose)
                return
