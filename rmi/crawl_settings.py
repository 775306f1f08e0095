"""The one declaration of a crawl's settings.

The flags, the console's form, the web's form, the JSON keys, validation and the echo of flags are all derived from the
fields of `CrawlSettings`. To add a setting, add a field there and use it.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

from msgspec import Struct, structs

from rmi.errors import InvalidRequest
from rmi.limits.crawls import HOST_CONNECTIONS, HOST_DELAY_SECONDS
from rmi.limits.fetching import CONNECTIONS, DELAY_SECONDS, SETTING_VALUES
from rmi.limits.searching import GREATEST_WEIGHT
from rmi.setting_types import (
    Address,
    Choice,
    Duration,
    FormField,
    Glob,
    Header,
    NamedSelector,
    Network,
    Number,
    Selector,
    Switch,
    ValueType,
)

Scope = Literal["prefix", "host", "domain", "web"]
Visibility = Literal["public", "private"]
Render = Literal["auto", "always", "never"]
Stage = Literal["fetching", "following", "indexing"]
_WORD = re.compile(r'"([^"]+)"|(\S+)')


class Setting(Struct, frozen=True):
    """How one field of `CrawlSettings` appears to users."""

    flag: str
    label: str
    """Its name in forms."""
    type: ValueType
    stage: Stage
    """What it controls. `grep` takes only the settings for fetching, and no site tool takes those for indexing."""
    help: str
    hint: str
    """What an empty form field shows: the default, or an example."""
    secret: bool = False
    """Its values are never shown, nor put back into a form."""
    name: str = ""
    """The field's name, which is also its key in JSON. It and `default` are taken from the field."""
    default: Any = None

    @property
    def repeated(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def multiline(self) -> bool:
        """Whether a form takes its values one to a line. Others have spaces between them, and quotes if need be."""
        return self.repeated and self.type.has_spaces

    def split(self, typed: str) -> list[str]:
        """The values in the text of a form field."""
        if self.repeated and not self.multiline:
            return [value for quoted, bare in _WORD.findall(typed) if (value := quoted or bare.strip(",;"))]
        return [value for line in (typed.splitlines() if self.repeated else [typed]) if (value := line.strip())]

    def join(self, value: Any) -> str:
        """The text of a form field, which `split` reads back."""
        texts = [" ".join(self.type.format(one).splitlines()) for one in self.values(value)]
        if self.repeated and not self.multiline:
            return " ".join(text if self.split(text) == [text] else f'"{text}"' for text in texts)
        return "\n".join(texts)

    def values(self, value: Any) -> tuple[Any, ...]:
        return value if self.repeated else () if value is None else (value,)

    def parse(self, given: object) -> Any:
        """The field's value, from one value, a list of them, or a mapping of names to texts. Raises ValueError."""
        if isinstance(given, Mapping) and self.type.separator:
            if not all(type(text) in (str, int, float) for text in given.values()):
                raise ValueError("must give each name a text")
            given = [f"{name}{self.type.separator}{text}" for name, text in given.items()]
        items = given if isinstance(given, list | tuple) else [given]
        if not all(isinstance(item, str | int | float) for item in items):
            raise ValueError("must be text or a number")
        pieces = (piece for item in items for piece in (self.type.pieces(item) if isinstance(item, str) else [item]))
        values = tuple(map(self.type.parse, pieces))
        if not self.repeated and len(values) != 1:
            raise ValueError("takes one value")
        return values if self.repeated else values[0]

    def check(self, value: Any) -> None:
        """Raises ValueError."""
        if len(values := self.values(value)) > SETTING_VALUES:
            raise ValueError(f"may have at most {SETTING_VALUES} values")
        for one in values:
            self.type.check(one)

    def flags(self, value: Any) -> Iterator[str]:
        """The value as it would be typed in a shell, without any secret."""
        for one in self.values(value):
            shown = self.type.format(one)
            if self.secret:
                shown = f"{self.type.name_in(one)}{self.type.separator}…" if self.type.separator else "…"
            yield self.flag if isinstance(self.type, Switch) else f"{self.flag} {shlex.quote(shown)}"


class CrawlSettings(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A crawl's settings. None means no limit, or the default. They are stored by field name, so names must stay."""

    # fmt: off
    scope: Annotated[Scope, Setting(
        "--scope", "Scope",
        Choice(prefix="the folder", host="the whole host", domain="its subdomains too", web="wherever links lead"),
        "following", hint="By default, the folder",
        help="How far to follow links. The default is prefix: the start URL's folder.",
    )] = "prefix"
    depth: Annotated[int | None, Setting(
        "--depth", "Depth", Number(int, 0), "following", hint="No limit; 0 is the start page",
        help="Follow at most this many links from the start.",
    )] = None
    max_pages: Annotated[int | None, Setting(
        "--max-pages", "Max pages", Number(int, 1), "following", hint="No limit",
        help="Stop after this many pages.",
    )] = None
    include: Annotated[tuple[str, ...], Setting(
        "--include", "Include", Glob(), "following", hint="*/guide/* */api/*",
        help="Crawl only URLs that match.",
    )] = ()
    exclude: Annotated[tuple[str, ...], Setting(
        "--exclude", "Exclude", Glob(), "following", hint="*.pdf */old/*",
        help="Leave out URLs that match.",
    )] = ()
    delay: Annotated[float | None, Setting(
        "--delay", "Delay", Number(float, 0, DELAY_SECONDS, "SECONDS"), "fetching",
        hint=f"{HOST_DELAY_SECONDS} seconds",
        help=f"Seconds between requests to one host. The default is {HOST_DELAY_SECONDS}.",
    )] = None
    connections: Annotated[int | None, Setting(
        "--connections", "Connections", Number(int, 1, CONNECTIONS), "fetching", hint=f"{HOST_CONNECTIONS} to a host",
        help=f"Requests open to one host at once. The default is {HOST_CONNECTIONS}.",
    )] = None
    headers: Annotated[tuple[str, ...], Setting(
        "--header", "Headers", Header(), "fetching", hint="Name: value, one to a line", secret=True,
        help="A request header, sent only to the start URL's origin.",
    )] = ()
    login: Annotated[str | None, Setting(
        "--login", "Login page", Address(), "fetching", hint="https://example.org/login",
        help="The page with the site's login form.",
    )] = None
    login_fields: Annotated[tuple[str, ...], Setting(
        "--login-field", "Login fields", FormField(), "fetching", hint="name=value, one to a line", secret=True,
        help="What to fill in on the login form, by the name of the field.",
    )] = ()
    ignore_robots: Annotated[bool, Setting(
        "--ignore-robots", "Ignore robots", Switch(), "fetching", hint="Only for a site of your own",
        help="For a site of your own: disregard its robots.txt, noindex and nofollow.",
    )] = False
    render: Annotated[Render, Setting(
        "--render", "Run scripts",
        Choice(auto="on pages that are empty without them", always="on every page", never="on no page"),
        "following", hint="By default, on empty pages",
        help="Whether pages are run in a browser. The default is auto: those that are empty without one.",
    )] = "auto"
    content: Annotated[str | None, Setting(
        "--content", "Main content", Selector(), "indexing", hint="A selector, such as main",
        help="Where a page's main content is: CSS, or XPath if it starts with /.",
    )] = None
    every: Annotated[float | None, Setting(
        "--every", "Recrawl every", Duration(), "indexing", hint="Never; such as 12h, 7d",
        help="Crawl again this long after each round ends: 30m, 12h, 7d.",
    )] = None
    allow_network: Annotated[tuple[str, ...], Setting(
        "--allow-network", "Networks", Network(), "fetching", hint="10.0.0.0/8",
        help="A private network that links may lead into.",
    )] = ()
    visibility: Annotated[Visibility | None, Setting(
        "--visibility", "Visibility", Choice(public="anyone finds its pages", private="only with a token"), "indexing",
        hint="Private if it has a login",
        help="Who finds the pages on the web. The default is private if the crawl sends credentials, else public.",
    )] = None
    drop: Annotated[tuple[str, ...], Setting(
        "--drop", "Drop", Selector(), "indexing", hint=".comments, one to a line",
        help="A part of each page to leave out: CSS, or XPath if it starts with /.",
    )] = ()
    fields: Annotated[tuple[str, ...], Setting(
        "--field", "Fields", NamedSelector("title", "date", "tags"), "indexing", hint="title=h1, one to a line",
        help="Where a page's title, date or tags are.",
    )] = ()
    weight: Annotated[float, Setting(
        "--weight", "Weight", Number(float, 1 / GREATEST_WEIGHT, GREATEST_WEIGHT), "indexing",
        hint="1; 2 ranks higher, 0.5 lower",
        help="Multiply the scores of the crawl's pages by this. The default is 1.",
    )] = 1.0
    # fmt: on


_DEFAULTS = CrawlSettings()
SETTINGS: dict[str, Setting] = {
    name: structs.replace(annotation.__metadata__[0], name=name, default=getattr(_DEFAULTS, name))
    for name, annotation in get_type_hints(CrawlSettings, include_extras=True).items()
}


class SettingsChange(NamedTuple):
    """The settings that a user gave, as the gateway's `enqueue` takes them. What is in neither field was not given."""

    settings: CrawlSettings | None = None
    """Those that were given a value other than their default. None if there is none."""
    clear: tuple[str, ...] = ()
    """The names of those that go back to their default."""


def setting_named(typed: str) -> Setting:
    """The setting with that key or flag, such as `max_pages`, `max-pages` or `--max-pages`."""
    name = typed.lstrip("-").replace("_", "-")
    for setting in SETTINGS.values():
        if name in (setting.name.replace("_", "-"), setting.flag.lstrip("-")):
            return setting
    raise InvalidRequest(f"{typed!r} is not a crawl setting. These are: {', '.join(SETTINGS)}.")


def read_settings(
    given: Mapping[str, object], unset: Iterable[str] = (), *, name_of: Callable[[Setting], str]
) -> SettingsChange:
    """Parses and checks values by their settings' names. A value that is the default counts as `unset`.

    `name_of` gives a setting's name in errors, as the caller's users know it: its flag, label or key.
    """
    values: dict[str, Any] = {}
    for name, value in given.items():
        setting = setting_named(name)
        try:
            values[setting.name] = setting.parse(value)
        except ValueError as problem:
            raise InvalidRequest(f"{name_of(setting)} {problem}.") from None
    for setting in map(setting_named, unset):
        if values.setdefault(setting.name, setting.default) != setting.default:
            raise InvalidRequest(f"{name_of(setting)} cannot be both given and unset.")
    settings = CrawlSettings(**values)
    check_values(settings, name_of)
    clear = tuple(name for name, value in values.items() if value == SETTINGS[name].default)
    return SettingsChange(None if settings == _DEFAULTS else settings, clear)


def read_form(texts: Mapping[str, str]) -> SettingsChange:
    """As `read_settings`, for the texts of a form's fields. An empty field was not given."""
    given = {name: values for name, text in texts.items() if (values := setting_named(name).split(text))}
    return read_settings(given, name_of=lambda setting: setting.label)


def non_default(settings: CrawlSettings) -> Iterator[tuple[Setting, Any]]:
    """Each setting whose value is not its default, with that value."""
    for setting in SETTINGS.values():
        if (value := getattr(settings, setting.name)) != setting.default:
            yield setting, value


def check_values(settings: CrawlSettings, name_of: Callable[[Setting], str]) -> None:
    """Raises InvalidRequest for a value that its type refuses. Selectors are compiled later, by the crawler."""
    for setting, value in non_default(settings):
        try:
            setting.check(value)
        except ValueError as problem:
            raise InvalidRequest(f"{name_of(setting)} {problem}.") from None


def merge_settings(earlier: CrawlSettings, given: CrawlSettings, clear: Iterable[str] = ()) -> CrawlSettings:
    """The earlier settings with `clear` reset and `given` applied.

    A given list replaces the earlier list, except that named values, such as headers, replace only those of their name.
    """
    merged = structs.replace(earlier, **{setting.name: setting.default for setting in map(setting_named, clear)})
    for setting, value in non_default(given):
        if setting.type.separator:
            names = {setting.type.name_in(one).lower() for one in value}
            kept = (one for one in getattr(merged, setting.name) if setting.type.name_in(one).lower() not in names)
            value = (*kept, *value)
        merged = structs.replace(merged, **{setting.name: value})
    # A login's fields go with it.
    return merged if merged.login or given.login_fields else structs.replace(merged, login_fields=())


def flags_of(settings: CrawlSettings) -> list[str]:
    """The settings that are not the defaults, as they would be typed, without any secret."""
    return [flag for setting, value in non_default(settings) for flag in setting.flags(value)]
