"""The dialog that runs a `googol` command as a subprocess, for those that work on files or need no cluster."""

import asyncio
import codecs
import os
import shlex
import sys
from collections import deque
from contextlib import suppress
from typing import ClassVar

from rich.cells import chop_cells
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from googol_tui.console import theme
from googol_tui.console.widgets.field import Field
from googol_tui.console.widgets.footer import Footer
from googol_tui.console.widgets.rows import TextLines
from googol_tui.wording import plain
from rmi.discovery import Cluster
from rmi.limits import console as limits

COMMANDS = {
    "Crawl a list of URLs": "enqueue --from ",
    "Export the index": "export pages.jsonl",
    "Import pages": "import pages.jsonl",
    "Find broken links": "broken ",
    "Run another command": "",
}
_READ_BYTES = 16384


class CommandDialog(ModalScreen[None]):
    """Closing it stops the command."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Close")]

    def __init__(self, cluster: Cluster, start: str) -> None:
        super().__init__()
        self._cluster = cluster
        self._box = Field(start, placeholder="--help", select_on_focus=False)
        self._frame = Vertical(classes="dialog large")
        self._output = TextLines()

    def compose(self) -> ComposeResult:
        self._frame.border_title = "Run a command"
        self._box.border_title = "googol"
        self._output.hint = theme.hint("Finish the line and press `enter`. Add `--help` to see a command's flags.")
        with self._frame:
            yield from (self._box, self._output)
        yield Footer()

    @on(Input.Submitted)
    def _submitted(self, event: Input.Submitted) -> None:
        try:
            arguments = shlex.split(event.value)
        except ValueError as error:
            self._output.show_hint(theme.hint(f"{error}.", error=True))
        else:
            self._run([os.path.expanduser(argument) for argument in arguments])

    def _environment(self) -> dict[str, str]:
        cluster = self._cluster
        return os.environ | {
            "GOOGOL_DATA": str(cluster.data),
            "GOOGOL_NAMESERVER": cluster.nameserver or "",
            "GOOGOL_KEY": "" if cluster.own_key else str(cluster.key),
        }

    @work(exclusive=True)
    async def _run(self, arguments: list[str]) -> None:
        self._output.show_hint(theme.hint("Running… `esc` stops it."))
        self._frame.border_subtitle = "running…"
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "googol_tui", *arguments),
            env=self._environment(),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            assert process.stdout
            await self._show(process.stdout)
            self._frame.border_subtitle = f"ended with status {await process.wait()}"
        finally:
            with suppress(ProcessLookupError):
                process.terminate()

    async def _show(self, output: asyncio.StreamReader) -> None:
        lines: deque[Content] = deque(maxlen=limits.COMMAND_OUTPUT_LINES)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        unfinished = ""
        while chunk := await output.read(_READ_BYTES):
            width = max(self._output.size.width - 4, 10)
            text = unfinished + decoder.decode(chunk)
            *whole, unfinished = (
                piece for line in text.split("\n") for piece in chop_cells(plain(line), width) or [""]
            )
            lines.extend(map(theme.text, whole))
            self._output.show([*lines, theme.text(unfinished)] if unfinished else list(lines))
            self._output.action_jump(1)
            # Reading buffered output never yields to the event loop, which would block the keyboard.
            await asyncio.sleep(0)
        if not self._output.rows:
            self._output.show_hint(theme.hint("The command printed nothing."))
