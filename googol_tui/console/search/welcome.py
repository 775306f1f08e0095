"""What the search view shows while its box is empty."""

from textual.content import Content

from googol_tui.console import theme
from rmi.sizes import counted
from rmi.status import Status

_RECENT_SHOWN = 3
_LOGO = (
    "╭─╮ ╭─╮ ╭─╮ ╭─╮ ╭─╮ ╷  ",
    "│╶╮ │ │ │ │ │╶╮ │ │ │  ",
    "╰─╯ ╰─╯ ╰─╯ ╰─╯ ╰─╯ ╰─╴",
)


def welcome(status: Status | None, recent: list[str]) -> Content:
    content = Content.styled("\n".join(_LOGO), "$primary") + "\n\n" + theme.hint(_advice(status))
    if status and not status.pages and status.crawls and (note := status.crawls[-1].note):
        content += Content("\n\n") + theme.message(note, "$text-warning")
    elif recent:
        listed = theme.text(" · ".join(recent[:_RECENT_SHOWN])).truncate(56, ellipsis=True)
        content += Content.assemble("\n\n", theme.hint("`↑` recent: "), listed)
    return content


def _advice(status: Status | None) -> str:
    if status is None:
        return "Waiting for the gateway…"
    if status.pages:
        return f'Type to search {counted(status.pages, "page")}.\n`"a phrase"`   `-without`   `site:`   `type:`'
    if any(crawl.state == "running" for crawl in status.crawls):
        return "The first pages are being crawled. Start typing, or press `F2` to watch them arrive."
    if status.crawls:
        return "Nothing is indexed.\n`F2` shows the crawls, and `ctrl+n` starts another."
    return "The index is empty. Press `ctrl+n` to crawl a site."
