"""The declaration of crawl settings, and the interfaces that are derived from it."""

import shlex
from typing import get_args

import click
import msgspec
import pytest

from googol_tui.cli.main import googol
from googol_tui.cli.options import change_options
from rmi.crawl_settings import SETTINGS, CrawlSettings, flags_of, merge_settings, read_form
from rmi.errors import InvalidRequest
from rmi.setting_types import Choice
from tornado_web.crawl_request import read_crawl_request

EVERYTHING = CrawlSettings(
    scope="host",
    depth=0,
    max_pages=9,
    include=("/a/", "/b/*"),
    exclude=("*.pdf",),
    delay=0.5,
    connections=8,
    headers=("Cookie: hunter2",),
    login="https://a.test/login",
    login_fields=("password=hunter2",),
    ignore_robots=True,
    render="always",
    content="main > article",
    every=43200,
    allow_network=("10.0.0.0/8",),
    visibility="public",
    drop=(".ads, .promo", "//div[@id='x']"),
    fields=("title=h1 b", "date=meta[name=date]"),
    weight=2.5,
)


def from_flags(*flags):
    command = click.command()(change_options(lambda change: change))
    return command.main(list(flags), standalone_mode=False)


def from_json(**keys):
    request = read_crawl_request({"url": "a.test", **keys})
    return request.settings, request.clear


def test_every_interface_takes_every_setting():
    keys = msgspec.json.decode(msgspec.json.encode(EVERYTHING))
    assert keys.keys() == SETTINGS.keys()
    assert from_json(**keys) == (EVERYTHING, ())
    texts = {name: "\n".join(value) if isinstance(value, list) else str(value) for name, value in keys.items()}
    assert read_form(texts) == (EVERYTHING, ())
    echoed = " ".join(flags_of(EVERYTHING))
    assert "hunter2" not in echoed and "--every 12h" in echoed
    assert from_flags(*shlex.split(echoed.replace("…", "hunter2"))) == (EVERYTHING, ())


def test_choices_are_those_of_the_fields_type():
    for name, setting in SETTINGS.items():
        if isinstance(setting.type, Choice):
            kind = get_args(CrawlSettings.__annotations__[name])[0]
            assert tuple(setting.type.meanings) == get_args(get_args(kind)[0] if setting.default is None else kind)


def test_a_default_is_told_from_a_setting_that_is_not_given():
    assert from_flags() == from_json(depth=None, scope="") == read_form({"scope": "", "drop": " \n"}) == (None, ())
    cleared = (None, ("scope", "headers"))
    assert from_flags("--scope", "prefix", "--unset", "header") == cleared
    assert from_json(scope="prefix", unset="headers") == from_json(scope="prefix", headers=[]) == cleared


@pytest.mark.parametrize("name", SETTINGS)
def test_any_setting_can_be_set_back(name):
    change = from_flags("--unset", SETTINGS[name].flag.removeprefix("--"))
    expected = msgspec.structs.replace(EVERYTHING, **{name: SETTINGS[name].default})
    expected = expected if expected.login else msgspec.structs.replace(expected, login_fields=())
    assert merge_settings(EVERYTHING, CrawlSettings(), change.clear) == expected != EVERYTHING


def test_a_named_value_replaces_only_that_of_its_name():
    given, _ = from_json(headers={"cookie": "b", "X-Key": "k"}, field={"title": "h2"})
    merged = merge_settings(EVERYTHING, given)
    assert (merged.headers, merged.fields) == (("cookie: b", "X-Key: k"), ("date=meta[name=date]", "title=h2"))


def test_a_switch_is_turned_off_by_false():
    assert from_json(ignore_robots=False) == read_form({"ignore_robots": "off"}) == (None, ("ignore_robots",))
    assert read_form({"ignore_robots": "on"}).settings == CrawlSettings(ignore_robots=True)


def test_login_fields_are_a_table_in_json():
    settings, _ = from_json(login_fields={"user[name]": "me", "pin": 1234, "password": " a=b "})
    assert settings.login_fields == ("user[name]=me", "pin=1234", "password= a=b ")


def test_a_form_takes_globs_with_spaces_or_commas_between():
    assert read_form({"exclude": "/a/, /b/ /c,d/"}).settings.exclude == ("/a/", "/b/", "/c,d/")


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda: from_flags("--max-pages", "many"), "--max-pages must be a whole number, not 'many'"),
        (lambda: from_json(max_pages=0), "max_pages must be from 1 to"),
        (lambda: read_form({"max_pages": "1.5"}), "Max pages must be a whole number"),
        (lambda: from_json(depth=True), "depth must be a whole number"),
        (lambda: from_json(depth=[1, 2]), "depth takes one value"),
        (lambda: from_json(drop=[7]), "drop must be text"),
        (lambda: from_json(visibility="secret"), "visibility must be one of public, private"),
        (lambda: from_json(every="often"), "every must be a duration"),
        (lambda: from_json(every="9" * 20), "every must be from 1s to 3650d"),
        (lambda: from_json(depth=[[1]]), "depth must be text or a number"),
        (lambda: from_json(unset=["deep"]), "'deep' is not a crawl setting"),
        (lambda: from_flags("--field", "author=.by"), r"--field must be written title\|date\|tags=SELECTOR"),
        (lambda: from_flags("--field", "title="), "--field must be written"),
        (lambda: from_flags("--depth", "1", "--unset", "depth"), "--depth cannot be both given and unset"),
        (lambda: from_json(ignore_robots="maybe"), "ignore_robots must be true or false"),
        (lambda: from_flags("--login-field", "hunter2"), "--login-field must be written NAME=VALUE"),
        (lambda: from_json(login_fields={"user": {"key": "hunter2"}}), "login_fields must give each name a text"),
        (lambda: from_flags("--login", "https://me:hunter2@a.test/in"), "--login must not contain a user name"),
        (lambda: from_flags("--header", "Bearer hunter2"), "--header must be written 'Name: value'"),
    ],
)
def test_an_error_names_the_setting_as_its_interface_does(read, message):
    with pytest.raises(InvalidRequest, match=message) as error:
        read()
    assert "hunter2" not in str(error.value)


def test_site_tools_take_only_the_flags_that_apply_to_them():
    def flags(command):
        return {flag for option in googol.get_command(None, command).params for flag in option.opts}

    assert {"--header", "--exclude"} <= flags("broken") and not {"--drop", "--every", "--unset"} & flags("broken")
    assert "--header" in flags("grep") and "--exclude" not in flags("grep")
