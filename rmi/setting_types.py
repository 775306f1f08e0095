"""The types of value that a crawl setting can have: how each is read from a user, checked, and written back.

Methods raise ValueError with the rest of a sentence that begins with the setting's name.
"""

import re
from ipaddress import ip_network
from typing import Any

from rmi.durations import format_duration, parse_duration
from rmi.errors import InvalidRequest
from rmi.limits.fetching import EVERY_SECONDS, SETTING_CHARACTERS

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.A | re.S)
_BETWEEN_GLOBS = re.compile(r"\s*[,;]\s+|(?:(?<=[^*])|(?<=/\*))[,;](?=/|\*[./\w]|https?:)")
"""As in `/a/, /b/` and `*.pdf,*.zip`. The comma of `*,*` or `/a,b/` is a part of the glob."""
_FRAMING_HEADERS = ("content-length", "transfer-encoding", "connection", "upgrade", "range")
_ON, _OFF = ("true", "on", "yes", "1"), ("false", "off", "no", "0")


class ValueType:
    metavar = "TEXT"
    has_spaces = False
    """A value may contain spaces, so a form takes several values one to a line."""
    separator = ""
    """For a value that is a name and a text, what stands between the two."""

    def parse(self, given: object) -> Any:
        """The value that typed text, or a JSON or TOML value, stands for."""
        if not isinstance(given, str):
            raise ValueError("must be text")
        return given

    def check(self, value: Any) -> None:
        if not value.strip():
            raise ValueError("must not be empty")
        if len(value) > SETTING_CHARACTERS:
            raise ValueError(f"may be at most {SETTING_CHARACTERS} characters long")

    def format(self, value: Any) -> str:
        """Text that `parse` reads back."""
        return str(value)

    def pieces(self, typed: str) -> list[str]:
        """The values in one text, where people list several with commas."""
        return [typed]

    def text_in(self, value: str) -> str:
        """What follows the name, in a value that has a separator."""
        return value.partition(self.separator.strip())[2].strip()

    def name_in(self, value: str) -> str:
        """The name of a value that has a separator."""
        return value.partition(self.separator.strip())[0].strip()

    def selector_in(self, value: Any) -> str | None:
        """The CSS or XPath selector in a value. Compiling it needs the page parser, which `rmi` cannot import."""
        return None


class Choice(ValueType):
    def __init__(self, **meanings: str) -> None:
        self.meanings = meanings
        self.metavar = "|".join(meanings)

    def check(self, value: Any) -> None:
        if value not in self.meanings:
            raise ValueError(f"must be one of {', '.join(self.meanings)}, not {value!r}")


class Switch(ValueType):
    """On or off. It is a flag with no value, a boolean in JSON and TOML, and a checkbox in a form."""

    def parse(self, given: object) -> Any:
        if (text := str(given).lower()) not in (*_ON, *_OFF):
            raise ValueError(f"must be true or false, not {given!r:.40}")
        return text in _ON

    def check(self, value: Any) -> None:
        pass

    def format(self, value: Any) -> str:
        return str(value).lower()


class Number(ValueType):
    def __init__(self, kind: type[int] | type[float], least: float, most: float = 2**31, metavar: str = "N") -> None:
        self.kind, self.least, self.most, self.metavar = kind, least, most, metavar

    def parse(self, given: object) -> Any:
        try:
            return self.kind(self.format(given) if isinstance(given, float) else str(given))
        except ValueError:
            raise ValueError(f"must be a {'whole ' * (self.kind is int)}number, not {given!r:.40}") from None

    def check(self, value: Any) -> None:
        if not self.least <= value <= self.most:
            raise ValueError(f"must be from {self.least:g} to {self.most:,.0f}, not {self.format(value)}")

    def format(self, value: Any) -> str:
        return str(value).removesuffix(".0")


class Duration(ValueType):
    metavar = "DURATION"

    def parse(self, given: object) -> Any:
        try:
            return parse_duration(str(given))
        except InvalidRequest:
            raise ValueError(f"must be a duration such as 30m, 12h or 7d, not {given!r:.40}") from None

    def check(self, value: Any) -> None:
        if not 1 <= value <= EVERY_SECONDS:
            raise ValueError(f"must be from 1s to {format_duration(EVERY_SECONDS)}, such as 30m, 12h or 7d")

    def format(self, value: Any) -> str:
        return format_duration(value)


class Glob(ValueType):
    metavar = "GLOB"

    def pieces(self, typed: str) -> list[str]:
        return _BETWEEN_GLOBS.split(typed)


class Network(ValueType):
    metavar = "CIDR"

    def pieces(self, typed: str) -> list[str]:
        return re.split(r"[,;]\s*", typed)

    def check(self, value: Any) -> None:
        super().check(value)
        try:
            ip_network(value.strip(), strict=False)
        except ValueError:
            raise ValueError(f"must be a network such as 10.0.0.0/8, not {value!r}") from None


class Header(ValueType):
    """Its errors never repeat the header's value, which may be a secret."""

    metavar = "'NAME: VALUE'"
    has_spaces = True
    separator = ": "

    def check(self, value: Any) -> None:
        super().check(value)
        if not (parts := _HEADER.fullmatch(value.strip())):
            raise ValueError("must be written 'Name: value', with a colon and no space in the name")
        if not parts[2].strip().replace("\t", " ").isprintable():
            raise ValueError(f"has a line break or another control character in the value of {parts[1]}")
        if parts[1].lower() in _FRAMING_HEADERS:
            raise ValueError(f"cannot set {parts[1]}, which would change how responses are read")


class Address(ValueType):
    """A URL, or a path on the start URL's host. It is shown with the crawl's flags, so it may hold no password."""

    metavar = "URL"

    def check(self, value: Any) -> None:
        super().check(value)
        if re.match(r"(?:[^/]*//)?[^/]*@", value):
            raise ValueError("must not contain a user name or a password")


class FormField(ValueType):
    """Its errors never repeat what was given, which may be a secret."""

    metavar = "NAME=VALUE"
    has_spaces = True
    separator = "="

    def check(self, value: Any) -> None:
        super().check(value)
        if "=" not in value or not self.name_in(value):
            raise ValueError("must be written NAME=VALUE, with the name that the form gives the field")

    def text_in(self, value: str) -> str:
        """Spaces around it are a part of a password."""
        return value.partition(self.separator)[2]


class Selector(ValueType):
    metavar = "SELECTOR"
    has_spaces = True

    def selector_in(self, value: Any) -> str | None:
        return str(value)


class NamedSelector(ValueType):
    has_spaces = True
    separator = "="

    def __init__(self, *names: str) -> None:
        self.names = names
        self.metavar = f"{'|'.join(names)}=SELECTOR"

    def check(self, value: Any) -> None:
        super().check(value)
        if self.name_in(value) not in self.names or not self.selector_in(value):
            raise ValueError(f"must be written {self.metavar}, not {value!r}")

    def selector_in(self, value: Any) -> str | None:
        return self.text_in(value)
