"""The filled-in form, its secrets, and the account of what changed."""

import pytest
from msgspec.structs import replace

from rmi.crawl_edits import MASK, describe_changes, form_texts, masked, read_whole_form, unmasked
from rmi.crawl_settings import CrawlSettings, read_settings
from rmi.errors import InvalidRequest
from tests.rmi.test_crawl_settings import EVERYTHING

SECRETS = CrawlSettings(headers=("Cookie: a=hunter1", "Cookie: b=hunter2", "X-Key:hunter3"))


@pytest.mark.parametrize(
    "settings", [CrawlSettings(), EVERYTHING, SECRETS, CrawlSettings(depth=0, exclude=("/my docs/", "*,*", "/a,"))]
)
def test_a_form_that_is_saved_as_shown_changes_nothing(settings):
    texts = form_texts(masked(settings))
    assert "hunter" not in str(texts)
    assert unmasked(read_whole_form(texts), settings) == settings


def test_secrets_are_kept_replaced_or_removed_by_name():
    edited = unmasked(read_whole_form({"headers": f"Cookie: {MASK}\nX-Key: new"}), SECRETS)
    assert edited.headers == ("Cookie: a=hunter1", "X-Key: new")
    assert describe_changes(SECRETS, CrawlSettings(headers=("X-Key: new", "From: me"))) == [
        "--header 'Cookie' was removed.",
        "--header 'X-Key' was replaced.",
        "--header 'From' was added.",
    ]


def test_a_space_in_a_password_is_a_change():
    before, after = (CrawlSettings(login_fields=(field,)) for field in ("password=a", "password=a "))
    assert describe_changes(before, after) == ["--login-field 'password' was replaced."]


@pytest.mark.parametrize("line", [f"Renamed: {MASK}", f"X-Key: {MASK}typed", f"X-Key: {MASK[1:]}"])
def test_a_mask_is_never_taken_for_a_secret(line):
    with pytest.raises(InvalidRequest, match="has dots"):
        unmasked(read_whole_form({"headers": line}), SECRETS)


@pytest.mark.parametrize(
    ("before", "after"),
    [((), ("Host: b",)), (("Host: a",), ("host: b",)), (("Host: a",), ()), ((), ("X-Forwarded-Host: b",))],
)
def test_a_header_that_names_another_host_needs_every_secret_again(before, after):
    stored = CrawlSettings(headers=("Cookie: a", *before), login="/in", login_fields=("password=b",))
    assert unmasked(masked(stored), stored) == stored
    with pytest.raises(InvalidRequest, match="again: --header 'Cookie', --login-field 'password'"):
        unmasked(replace(masked(stored), headers=(f"Cookie: {MASK}", *after)), stored)
    retyped = replace(stored, headers=("Cookie: a", *after))
    assert unmasked(retyped, stored) == retyped


@pytest.mark.parametrize("typed", ["/a/, /b/", "/a/,/b/", "/a/; /b/", "/a/ , /b/"])
def test_globs_may_be_listed_with_commas(typed):
    assert read_whole_form({"exclude": typed}).exclude == ("/a/", "/b/")
    assert read_settings({"exclude": typed}, name_of=str).settings.exclude == ("/a/", "/b/")


@pytest.mark.parametrize("glob", ["*,*", "*;jsessionid=*", "/a,b/", "*tags=*,*,*", "*,*.html"])
def test_a_comma_within_a_glob_stays(glob):
    assert read_whole_form({"exclude": glob}).exclude == (glob,)
