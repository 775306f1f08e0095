"""Form logins in a cluster: shared by its downloaders, private, and never a danger to the account."""

import re

from rmi.crawls import CrawlSettings
from tests.cluster.test_privacy import files_with, found
from tests.login_site import PASSWORD, LoginSite
from tests.processes import crawled, finished, until


def test_a_login_from_first_crawl_to_forget(nodes, serve):
    nodes.start_all({"a": 0}, downloaders=3)
    gateway, site = nodes.gateway, LoginSite(serve, 60, "form", lifetime=25, menu="<a href=/logout>Log out</a>")
    until(lambda: len(gateway.status().downloaders) == 3)

    def recrawl():
        return finished(gateway, gateway.recrawl(site.url()).id)

    crawl = crawled(gateway, site.url(), site.settings())
    assert (crawl.indexed, crawl.health, crawl.visibility, site.tries) == (61, "ok", "private", 3)
    assert (found(gateway, "member"), found(gateway, "member", guest=True)) == (60, 0)
    assert "logout link" in gateway.why(site.url("/logout")).reason

    # The password is changed at the site. It is tried once, whatever restarts and rounds follow.
    site.password, site.tries = "new horse", 0
    crawl = recrawl()
    assert (crawl.health, crawl.cause, crawl.indexed) == ("attention", "login", 61)
    assert "credentials are probably wrong" in crawl.note and "not locked" in crawl.note
    nodes.kill("gateway")
    nodes.start("gateway")
    until(lambda: gateway.enqueue(site.url(), CrawlSettings(every=1)))
    until(lambda: gateway.crawl(site.url()).last_run != crawl.last_run, "a scheduled round")
    gateway.enqueue(site.url(), CrawlSettings(exclude=("/none",)), False, ("every",))
    assert (finished(gateway, crawl.id).health, site.tries, found(gateway, "member")) == ("attention", 1, 60)
    assert (recrawl().health, site.tries) == ("attention", 2)

    assert crawled(gateway, site.url(), CrawlSettings(login_fields=("password=new horse",))).health == "ok"
    logs = [nodes.log(name) for name in nodes.processes]
    assert "horse" not in repr([gateway.status(), gateway.crawl_settings(site.url()), crawl, logs])

    secrets = "|".join([re.escape(PASSWORD), "new horse", "zebrafish", *site.sessions]).encode()
    assert files_with(nodes.data, secrets)
    gateway.forget(site.url())
    until(lambda: not files_with(nodes.data, secrets), "the files to be erased")
