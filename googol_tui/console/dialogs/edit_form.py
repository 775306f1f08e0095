"""The form that shows a crawl's settings, and changes them."""

from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical

from googol_tui.console import theme
from googol_tui.console.dialogs.settings_form import SettingRows, SettingsForm
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.footer import Footer
from rmi.crawl_edits import form_texts, read_whole_form
from rmi.crawls import CrawlInfo, CrawlSettings
from rmi.errors import GoogolError


class EditForm(SettingsForm):
    """The crawl gets exactly what the form shows: an empty field is the default."""

    def __init__(self, remote: Remote, crawl: CrawlInfo, settings: CrawlSettings) -> None:
        self._stored = form_texts(settings)
        super().__init__(self._stored)
        self._remote, self._crawl = remote, crawl

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = theme.text(f"Edit {self._crawl.url}")
            frame.border_subtitle = "an empty field is the default"
            # Those that are set come first, so that a small screen shows them without scrolling.
            yield SettingRows(*(self.rows[name] for name in sorted(self.rows, key=lambda name: not self._stored[name])))
            yield from self.compose_end("Save")
        yield Footer()

    def action_submit(self) -> None:
        self._save()

    @work(exclusive=True)
    async def _save(self) -> None:
        try:
            settings = read_whole_form(self.texts)
            self.message.update(theme.hint("Saving…"))
            self.dismiss(await self._remote.call(self._remote.gateway.edit, str(self._crawl.id), settings))
        except GoogolError as error:
            self.fail(str(error))
