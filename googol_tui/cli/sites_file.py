"""Reads and writes a sites file: a cluster's crawls, synonyms and pins as TOML. It runs in the command."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec
import tomli_w

from nodes.crawling.seed import spellings
from nodes.crawling.settings import check_settings
from nodes.tools.textfile import name_of, read_lines
from rmi.advice import with_keys
from rmi.crawl_edits import MASK
from rmi.crawl_settings import SETTINGS, CrawlSettings, Setting, non_default, read_settings, setting_named
from rmi.curation import Curation, Pin, normalised
from rmi.errors import InvalidRequest
from rmi.setting_types import Duration
from rmi.sites import Site

_TOP_KEYS = ("synonyms", "crawl", "pin")
_PLACEHOLDER = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")
_HEADING = "# The crawls, synonyms and pins of a Googol cluster. Apply it with: googol apply FILE\n"
_SECRETS_NOTE = "# A placeholder below whose variable is not set keeps the secret that the cluster has.\n"


class SitesFile(NamedTuple):
    name: str
    sites: list[Site]
    curation: Curation
    unset: dict[str, list[str]]
    """By a site's URL, the placeholders from `googol config` that have no variable. Their secrets are masked."""


def read_sites_file(source: str) -> SitesFile:
    """Checks all that can be checked without a cluster. Raises InvalidRequest, naming the key and its crawl or pin."""
    name, lines = name_of(source), read_lines(source)
    for number, line in enumerate(lines, 1):
        if "\ufffd" in line and not line.lstrip().startswith("#"):
            raise InvalidRequest(f"{name}: line {number} is not UTF-8. Save the file as UTF-8.")
    with _within(name):
        if not any(map(str.strip, lines)):
            raise InvalidRequest("it is empty. `googol config` prints a file to start from.")
        try:
            document = _known_keys(tomllib.loads("".join(lines)), _TOP_KEYS)
        except (ValueError, RecursionError) as error:
            raise InvalidRequest(f"it is not valid TOML: {error}.{_pasted_text_hint(str(error), lines)}") from None
        unset: dict[str, list[str]] = {}
        sites = [_site(table, number, unset) for number, table in _tables(document, "crawl")]
        _refuse_repeats(sites)
        pins = [_pin(table, number) for number, table in _tables(document, "pin")]
        with _within("synonyms"):
            example = '[["k8s", "kubernetes"], ["2fa", "two-factor"]]'
            synonyms = _typed(_expanded(document.get("synonyms", [])), list[list[str]], f"write them as {example}.")
            normalised(Curation(synonyms))
        return SitesFile(name, sites, normalised(Curation(synonyms, pins)), unset)


def format_sites_file(sites: list[Site], curation: Curation) -> str:
    """Text that `read_sites_file` reads back. The secrets are masked ones, and become placeholders."""
    has_secrets = any(placeholders(site) for site in sites)
    blocks = [_HEADING + _SECRETS_NOTE * has_secrets]
    if curation.synonyms:
        groups = "".join(f"    {_toml(_escaped(group))},\n" for group in curation.synonyms)
        blocks.append(f"synonyms = [\n{groups}]\n")
    for site in sites:
        values = {setting.name: _written(site, setting, value) for setting, value in non_default(site.settings)}
        blocks.append(_table("crawl", {"url": _escaped(site.url)} | values))
    blocks += [_table("pin", _escaped({"queries": pin.queries, "url": pin.url})) for pin in curation.pins]
    return "\n".join(blocks)


def placeholders(site: Site) -> list[str]:
    """The variables that `googol config` names for the site's secrets."""
    secrets = ((setting, value) for setting, value in non_default(site.settings) if setting.secret)
    return [variable for setting, value in secrets for variable in _variables(site.url, setting, value)]


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidRequest as error:
        raise InvalidRequest(f"{place}: {error}") from None


def _pasted_text_hint(error: str, lines: list[str]) -> str:
    """Names what the eye misses where a syntax error is, such as a no-break space or a curly quote."""
    if not (place := re.search(r"line (\d+), column (\d+)", error)):
        return ""
    rest = "".join(lines[int(place[1]) - 1 : int(place[1])])[int(place[2]) - 1 :]
    if rest.startswith("```"):
        return " Remove Markdown's ``` lines."
    return "" if rest[:1].isascii() else f" A {unicodedata.name(rest[0], 'special character').lower()} stands there."


def _typed(value: object, kind: Any, advice: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise InvalidRequest(advice) from None


def _tables(document: dict[str, Any], key: str) -> Iterator[tuple[int, dict[str, Any]]]:
    given = document.get(key, [])
    advice = f"write each {key} as a table, under a line [[{key}]]."
    return enumerate(_typed([given] if isinstance(given, dict) else given, list[dict[str, Any]], advice), 1)


def _known_keys(table: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    """The table by the names in `keys`. A key may be in any case, and a setting's may be spelt as its flag."""
    known: dict[str, Any] = {}
    for typed, value in table.items():
        key = typed.lower().replace("-", "_")
        if key not in keys:
            key = next((name for name in keys if name in SETTINGS and SETTINGS[name].flag[2:] == typed), key)
        if key in known:
            raise InvalidRequest(f"{key} is given twice.")
        if key not in keys:
            raise InvalidRequest(f"{typed!r:.60} is not a key here. {_advice_for(key, keys)}")
        known[key] = value
    return known


def _advice_for(key: str, keys: Collection[str]) -> str:
    if key == "synonyms":
        return "Put it at the top of the file, above the first [[crawl]] or [[pin]]."
    if key == "url" or key in SETTINGS:
        return "Put it under a line [[crawl]]."
    near = difflib.get_close_matches(key, keys, 1)
    return f"Did you mean {near[0]}?" if near else f"These are: {', '.join(keys)}."


def _site(table: dict[str, Any], number: int, unset: dict[str, list[str]]) -> Site:
    with _within(f"crawl {number}"):
        typed = next((value for key, value in table.items() if key.lower() == "url"), None)
        if not isinstance(typed, str):
            _known_keys(table, ("url", *SETTINGS))
            raise InvalidRequest('it needs a url in quotes, as in url = "https://example.org/docs/".')
        with _within("url"):
            url = _expanded_url(typed)
            address = spellings(url)[0]
    with _within(f"crawl {number} ({address})"):
        given = _known_keys(table, ("url", *SETTINGS))
        del given["url"]
        own_prefix = _variable(url, "")

        def keep(variable: str) -> str | None:
            if not variable.startswith(own_prefix):
                return None
            unset.setdefault(url, []).append(variable)
            return MASK

        for key, value in given.items():
            with _within(key):
                given[key] = _expanded(value, keep if setting_named(key).secret else None)
        settings = read_settings(given, name_of=lambda setting: setting.name).settings or CrawlSettings()
        try:
            check_settings(settings)
        except InvalidRequest as error:
            raise InvalidRequest(with_keys(str(error))) from None
    return Site(url, settings)


def _refuse_repeats(sites: list[Site]) -> None:
    numbers: dict[str, int] = {}
    for number, site in enumerate(sites, 1):
        for url in spellings(site.url):
            if numbers.setdefault(url, number) != number:
                raise InvalidRequest(f"crawls {numbers[url]} and {number} have the same url, {url}.")


def _pin(table: dict[str, Any], number: int) -> Pin:
    with _within(f"pin {number}"):
        given = _expanded(_known_keys(table, ("queries", "url")))
        queries = _typed(given.get("queries"), str | list[str], 'it needs queries, as in queries = ["expenses"].')
        url = _typed(given.get("url"), str, "it needs a url in quotes.")
        pin = Pin([queries] if isinstance(queries, str) else queries, url)
        normalised(Curation(pins=[pin]))
        return pin


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_texts(one, change) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_map_texts(one, change) for one in value]
    return change(value) if isinstance(value, str) else value


def _expanded(
    value: Any, if_unset: Callable[[str], str | None] | None = None, encode: Callable[[str], str] = str
) -> Any:
    """The value with each `${NAME}` replaced by that variable, and each `$${` by `${`."""

    def substitute(found: re.Match[str]) -> str:
        if found[0] == "$${":
            return "${"
        if not found[1]:
            raise InvalidRequest("write a variable as ${NAME}, and those two characters themselves as $${.")
        if text := os.environ.get(found[1]) or (if_unset and if_unset(found[1])):
            return encode(text)
        raise InvalidRequest(f"the variable {found[1]} is {'empty' if found[1] in os.environ else 'not set'}.")

    return _map_texts(value, lambda text: _PLACEHOLDER.sub(substitute, text))


def _expanded_url(url: str) -> str:
    """A variable before the @ is percent-encoded, or a slash in a password would end the host."""
    login = found[0] if (found := re.match(r"(?:\w+://)?[^/]*@", url)) else ""
    return f"{_expanded(login, encode=lambda text: quote(text, safe=':'))}{_expanded(url.removeprefix(login))}"


def _escaped(value: Any) -> Any:
    return _map_texts(value, lambda text: text.replace("${", "$${"))


def _variable(url: str, name: str) -> str:
    site = spellings(url)[0].partition("://")[2].rstrip("/")
    return "SECRET_" + re.sub(r"[^A-Z0-9]+", "_", f"{site}_{name}".upper())


def _variables(url: str, setting: Setting, secrets: tuple[str, ...]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for secret in secrets:
        variable = _variable(url, setting.type.name_in(secret))
        seen[variable] += 1
        yield variable if seen[variable] == 1 else f"{variable}_{seen[variable]}"


def _written(site: Site, setting: Setting, value: Any) -> Any:
    """A setting's value as people write it: a duration with its unit, and named values as a table."""
    kind = setting.type
    if setting.secret:
        variables = _variables(site.url, setting, value)
        value = [_escaped(one).replace(MASK, f"${{{name}}}") for one, name in zip(value, variables, strict=True)]
    else:
        value = _escaped(kind.format(value) if isinstance(kind, Duration) else value)
    if not kind.separator:
        return value
    table = {kind.name_in(one): kind.text_in(one) for one in value}
    return table if [f"{name}{kind.separator}{text}" for name, text in table.items()] == value else value


def _table(name: str, values: dict[str, Any]) -> str:
    return f"[[{name}]]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in values.items())


def _toml(value: Any) -> str:
    """A value on one line. tomli-w would give each item of a list a line, and a table a section."""
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(tomli_w.dumps({key: text}).strip() for key, text in value.items())} }}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").strip()
