"""Saves the console's recent searches and theme between runs."""

from contextlib import suppress
from pathlib import Path

import msgspec

from rmi.limits import console as limits


class _Saved(msgspec.Struct):
    theme: str | None = None
    searches: list[str] = []


class History:
    """Kept in the data folder. It is only a convenience, so a file that cannot be read or written is no error."""

    def __init__(self, data: Path) -> None:
        self._file = data / "console.json"
        try:
            saved = msgspec.json.decode(self._file.read_bytes(), type=_Saved)
        except (OSError, ValueError):
            saved = _Saved()
        self.theme = saved.theme
        self.searches = saved.searches
        """The newest first."""

    def remember_search(self, words: str) -> None:
        self.searches = [words, *(other for other in self.searches if other != words)][: limits.RECENT_SEARCHES]
        self._save()

    def remember_theme(self, theme: str) -> None:
        self.theme = theme
        self._save()

    def _save(self) -> None:
        with suppress(OSError):
            self._file.write_bytes(msgspec.json.encode(_Saved(self.theme, self.searches)))
