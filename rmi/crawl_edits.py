"""Editing a crawl's settings as a whole: the filled-in form, its secrets, and the account of what changed.

An edit form works like this:

    texts = form_texts(gateway.crawl_settings(crawl))   # by setting name; a secret reads "Cookie: ••••••••"
    ...                                                 # the user changes the texts
    info = gateway.edit(crawl, read_whole_form(texts))  # an empty field is the default
    info.changes                                        # one sentence for each change

A secret whose mask is left alone is kept, one that is typed over is replaced, and one whose line is deleted is removed.
A secret is kept only for the place that it was given for, or whoever may edit a crawl could have it sent to themselves.
"""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import structs

from rmi.crawl_settings import SETTINGS, CrawlSettings, Setting, non_default, read_form
from rmi.errors import InvalidRequest
from rmi.setting_types import Switch

MASK = "•" * 8
"""Stands for a secret that the gateway has, in `crawl_settings` and in `edit`."""
SECRETS_HINT = "Leave the dots to keep a secret, type over them to replace it, or delete the line to remove it."
_ROUTING_HEADERS = ("host", "x-forwarded-host", "forwarded")
"""A server or a proxy in front of several sites chooses among them by these."""


def form_texts(settings: CrawlSettings) -> dict[str, str]:
    """The text of each form field. It is empty for a default, and `true` for a switch that is on."""
    return dict.fromkeys(SETTINGS, "") | {setting.name: setting.join(value) for setting, value in non_default(settings)}


def read_whole_form(texts: Mapping[str, str]) -> CrawlSettings:
    """The settings that a form shows. Raises InvalidRequest, naming the field by its label."""
    return read_form(texts).settings or CrawlSettings()


def masked(settings: CrawlSettings) -> CrawlSettings:
    """The settings with each secret's name, and the mask in place of its value."""
    hidden = {
        setting.name: tuple(_mask(setting, one) for one in value)
        for setting, value in non_default(settings)
        if setting.secret
    }
    return structs.replace(settings, **hidden)


def unmasked(given: CrawlSettings, stored: CrawlSettings) -> CrawlSettings:
    """The given settings, with each mask replaced by the stored secret of that name.

    Raises InvalidRequest if they would send a stored secret somewhere new.
    """
    restored = {
        setting.name: tuple(_unmask(setting, value, list(getattr(stored, setting.name))))
        for setting, value in non_default(given)
        if setting.secret
    }
    settings = structs.replace(given, **restored)
    if _routing(settings) != _routing(stored):
        _refuse_masks(given, list(restored), "a header that names the host")
    if settings.login and settings.login != stored.login:
        _refuse_masks(given, ["login_fields"], "--login")
    return settings


def describe_changes(before: CrawlSettings, after: CrawlSettings) -> list[str]:
    """A sentence for each setting that differs, with no secret in it. `rmi.advice.reword` adapts them to a form."""
    sentences: list[str] = []
    for setting in SETTINGS.values():
        old, new = getattr(before, setting.name), getattr(after, setting.name)
        if old == new:
            continue
        if setting.secret:
            sentences += _secret_changes(setting, old, new)
        elif isinstance(setting.type, Switch):
            sentences.append(f"{setting.flag} was turned {'on' if new else 'off'}.")
        else:
            sentences.append(f"{setting.flag} changed from {_shown(setting, old)} to {_shown(setting, new)}.")
    return sentences


def _mask(setting: Setting, value: str) -> str:
    return f"{setting.type.name_in(value)}{setting.type.separator}{MASK}"


def _unmask(setting: Setting, values: tuple[str, ...], unused: list[str]) -> Iterator[str]:
    """Secrets of the same name are matched in order."""
    for value in values:
        name, text = setting.type.name_in(value), setting.type.text_in(value)
        if not text.startswith(MASK[:2]) and not text.endswith(MASK[:2]):
            yield value
            continue
        secret = next((one for one in unused if setting.type.name_in(one) == name), None)
        if secret is None or text != MASK:
            raise InvalidRequest(f"{setting.flag} has dots in the value of {name}. Type the whole value instead.")
        unused.remove(secret)
        yield secret


def _routing(settings: CrawlSettings) -> list[tuple[str, str]]:
    kind = SETTINGS["headers"].type
    headers = ((kind.name_in(header).lower(), kind.text_in(header)) for header in settings.headers)
    return [(name, text) for name, text in headers if name in _ROUTING_HEADERS]


def _refuse_masks(given: CrawlSettings, names: list[str], changed: str) -> None:
    kept = [
        f"{setting.flag} {setting.type.name_in(value)!r}"
        for setting in map(SETTINGS.__getitem__, names)
        for value in getattr(given, setting.name)
        if setting.type.text_in(value) == MASK
    ]
    if kept:
        raise InvalidRequest(
            f"Changing {changed} changes where secrets are sent, so give these again: {', '.join(kept)}."
        )


def _secret_changes(setting: Setting, old: tuple[str, ...], new: tuple[str, ...]) -> Iterator[str]:
    name_in = setting.type.name_in
    for name in dict.fromkeys(map(name_in, old + new)):
        had, has = ([setting.type.text_in(one) for one in values if name_in(one) == name] for values in (old, new))
        if had != has:
            yield f"{setting.flag} {name!r} was {'replaced' if had and has else 'added' if has else 'removed'}."


def _shown(setting: Setting, value: Any) -> str:
    shown = " ".join(shlex.quote(setting.type.format(one)) for one in setting.values(value))
    return shown or ("none" if setting.repeated else "the default")
