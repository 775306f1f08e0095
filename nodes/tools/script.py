"""Runs a scheduler script, for the `schedule` site tool."""

import re
from collections.abc import Callable, Iterable, Iterator

from nodes.tools.scheduler import Scheduler
from nodes.tools.textfile import TextSource, check_decoded, name_of, read_lines
from rmi.errors import InvalidRequest

_COMMANDS: dict[str, tuple[tuple[str, ...], Callable[..., Iterable[str] | None] | None]] = {
    "ADD_URLS": (("n",), None),
    "ESCALONA_TUDO": ((), Scheduler.take_all),
    "ESCALONA": (("n",), Scheduler.take),
    "ESCALONA_HOST": (("host", "n"), Scheduler.take_from),
    "VER_HOST": (("host",), Scheduler.peek),
    "LISTA_HOSTS": ((), Scheduler.hosts),
    "LIMPA_HOST": (("host",), Scheduler.clear_host),
    "LIMPA_TUDO": ((), Scheduler.clear),
}
"""Each command's parameters, and what it does. ADD_URLS reads further lines, so Script runs it itself."""
_COUNT = re.compile(r"[0-9]{1,100}")


class Script:
    """Iterating runs it and gives what it prints. A malformed command raises InvalidRequest with its line number."""

    def __init__(self, source: TextSource) -> None:
        self.dropped = 0
        """URLs left out so far, for their scheme or their kind of file."""
        self._name = name = name_of(source)
        self._scheduler = Scheduler()
        self._lines = (
            (number, check_decoded(text, name, number))
            for number, line in enumerate(read_lines(source), 1)
            if (text := line.strip())
        )

    def __iter__(self) -> Iterator[str]:
        for number, line in self._lines:
            typed, *words = line.split()
            if (command := typed.upper()) not in _COMMANDS:
                advice = "Is the count of ADD_URLS too low?" if "://" in typed else f"Use {', '.join(_COMMANDS)}."
                raise self._error(number, f"{typed[:80]!r} is not a command. {advice}")
            parameters, action = _COMMANDS[command]
            given = dict(zip(parameters, words, strict=False))
            if len(words) != len(parameters) or not _COUNT.fullmatch(given.get("n", "0")):
                form = repr(" ".join([command, *parameters])) + (", n a whole number" if "n" in parameters else "")
                raise self._error(number, f"expected {form}, but found {line[:80]!r}.")
            arguments = [int(word) if parameter == "n" else word for parameter, word in given.items()]
            if action:
                yield from action(self._scheduler, *arguments) or ()
            else:
                self._add_urls(int(given["n"]), number)

    def _add_urls(self, count: int, command_line: int) -> None:
        for found in range(count):
            _, url = next(self._lines, (0, ""))
            if self._scheduler.add(url):
                continue
            if not url or url.split()[0].upper() in _COMMANDS:
                raise self._error(command_line, f"ADD_URLS announces {count} URLs, but is followed by {found}.")
            self.dropped += 1

    def _error(self, line: int, cause: str) -> InvalidRequest:
        return InvalidRequest(f"{self._name}, line {line}: {cause}")
