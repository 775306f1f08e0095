"""Formatting functions for the templates of the admin's pages."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar

from tornado.escape import xhtml_escape

from rmi.advice import reword
from rmi.crawl_settings import SETTINGS, Setting, Stage
from rmi.crawls import ReasonCount
from rmi.setting_types import Choice, Switch

T = TypeVar("T")
_STAGES: dict[Stage, str] = {"following": "Which pages", "fetching": "Fetching", "indexing": "Indexing"}


class Paging(NamedTuple):
    """What `_pager.html` draws."""

    page: int
    total: int
    size: int

    @property
    def pages(self) -> int:
        return -(-self.total // self.size)

    @property
    def offset(self) -> int:
        """A page past the end shows the last, since a list can shrink while it is open."""
        return max(min(self.page, self.pages) - 1, 0) * self.size

    def of(self, rows: Sequence[T]) -> Sequence[T]:
        return rows[self.offset : self.offset + self.size]


def message_html(message: str) -> str:
    """A note, a reason or an error as escaped markup, naming the pages' own controls. A command is set as code."""
    parts = map(xhtml_escape, reword(message, "web").split("`"))
    return "".join(f"<code>{part}</code>" if number % 2 else part for number, part in enumerate(parts))


def setting_groups() -> dict[str, list[Setting]]:
    return {title: [one for one in SETTINGS.values() if one.stage == stage] for stage, title in _STAGES.items()}


def setting_text(setting: Setting, text: str) -> str:
    """The text of a setting's form field, for reading."""
    if isinstance(setting.type, Choice):
        return f"{text or setting.default}: {setting.type.meanings[text or setting.default]}"
    return "yes" if isinstance(setting.type, Switch) else text


def reason_look(reason: ReasonCount) -> str:
    """Links that leave the scope are not among the crawl's skipped pages, so they must not look as if they were."""
    return {"scope": "outside", "held": "attention"}.get(reason.reason, reason.state)


def utc_time(iso: str) -> str:
    """Scripts put the reader's own time in its place."""
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M} UTC"
