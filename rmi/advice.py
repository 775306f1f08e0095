"""Words a message for the interface that shows it. Used by the console and the web server's pages.

Notes, reasons and errors are written once, for the command line. They name a setting by its flag, as in
`--scope host`, and an action by its command in backticks, placed so that a control can stand there instead:
"`googol resume 2` continues it." `reword` then puts the form's label for the flag, and the key or button for the
command. A command that has no control, such as `googol node downloader`, stays.
"""

import re
from typing import Literal

from rmi.crawl_settings import SETTINGS
from rmi.setting_types import Choice

Interface = Literal["console", "web"]

_CONTROLS: dict[str, dict[Interface, str]] = {
    "resume": {"console": "pressing p on the crawl", "web": "the crawl's Resume button"},
    "recrawl": {"console": "pressing r on the crawl", "web": "the crawl's Recrawl button"},
    "recrawl --accept": {"console": "pressing A on the crawl", "web": "the crawl's Accept button"},
    "enqueue": {"console": "pressing n in the Crawls view", "web": "the form “Crawl a site”"},
    "crawls": {"console": "the Crawls view", "web": "the Crawl page"},
    "status": {"console": "the Cluster view", "web": "the Status page"},
    "retire": {"console": "the d key in the Cluster view"},
    "why": {"console": "pressing F7", "web": "“Is a page missing?” on the Crawl page"},
}
_BY_FLAG = {setting.flag: setting for setting in SETTINGS.values()}
_CHOICES = {name for setting in SETTINGS.values() if isinstance(setting.type, Choice) for name in setting.type.meanings}
_VALUE = rf"""'[^']*'|"[^"]*"|(?:{"|".join(_CHOICES)})\b|[a-f]*[\d:](?:[\w.:/]*\w)?"""
_FLAG = r"(?<![^\s(])--[a-z-]+"
_COMMAND_OR_FLAG = re.compile(
    r"`googol (?P<command>\w+)(?: [^ `]+)??(?P<option> --accept)?`|`[^`]*`"
    rf"|(?P<flag>{_FLAG})(?: (?P<value>{_VALUE}))?"
)


def with_keys(message: str) -> str:
    """The message with a sites file's keys in place of flags."""
    return re.sub(_FLAG, lambda found: _BY_FLAG[found[0]].name if found[0] in _BY_FLAG else found[0], message)


def reword(message: str, interface: Interface) -> str:
    """The message with the interface's own controls in place of flags and commands."""

    def control(found: re.Match[str]) -> str:
        if setting := _BY_FLAG.get(found["flag"]):
            value = found["value"] and (found["value"][1:-1] if found["value"][0] in "'\"" else found["value"])
            return f"“{setting.label}: {value}”" if value else f"“{setting.label}”"
        if name := _CONTROLS.get(f"{found['command']}{found['option'] or ''}", {}).get(interface):
            before = message[: found.start()]
            return name[0].upper() + name[1:] if not before or before.endswith((". ", "? ")) else name
        return found[0]

    return _COMMAND_OR_FLAG.sub(control, message)
