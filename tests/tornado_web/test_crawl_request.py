"""Crawl settings in the web's form and in the JSON body."""

from rmi.crawl_settings import SETTINGS
from tests.site import html


def test_the_form_has_every_setting_and_never_shows_a_secret_again(up, http, serve):
    url = serve({"/": html("Home", "home")}).url()
    form = {"url": url, "headers": "Cookie: hunter2", "drop": ".a, .b\r\n//aside", "exclude": "/a/, /b/", "depth": "x"}
    refused = http.post("/crawl", data=form)
    assert refused.status_code == 400 and "Depth must be a whole number" in refused.text
    assert all(f'name="{name}"' in refused.text for name in SETTINGS)
    assert "//aside</textarea>" in refused.text and "hunter2" not in refused.text
    http.post("/crawl", data=form | {"depth": "", "visibility": "public", "fields": "title=h1"})
    assert " ".join(up.gateway.crawl(url).flags) == (
        "--exclude /a/ --exclude /b/ --header 'Cookie: …' --visibility public "
        "--drop '.a, .b' --drop //aside --field title=h1"
    )


def test_json_sets_a_setting_back_and_keeps_the_others(http, serve):
    url = serve({"/": html("Home", "home")}).url()
    http.post("/enqueue", json={"url": url, "scope": "host", "depth": 2, "every": "12h"})
    crawl = http.post("/enqueue", json={"url": url, "scope": "prefix", "unset": ["depth"], "every": None}).json()
    assert crawl["flags"] == ["--every 12h"]
    refused = http.post("/enqueue", json={"url": url, "fields": {"title": "h1["}})
    assert refused.status_code == 400 and "CSS selector" in refused.json()["error"]["message"]
