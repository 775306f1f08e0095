"""The credentials and allowed networks of each request of the `grep` site tool.

Each listed URL has the rights of a crawl's start URL, and any other URL has none.
"""

import asyncio

from msgspec.structs import replace

from nodes.crawling.settings import access_for
from nodes.crawling.urls import TypedURL, hostname_of, origin_of
from nodes.tools.driver import Step
from rmi.crawls import CrawlSettings
from rmi.visits import Access, Skipped, Task, Visit


class ListAccess:
    def __init__(self, settings: CrawlSettings) -> None:
        self._settings = settings
        # The headers are the same for any start URL, and this one needs no lookup.
        self._common = Access(
            "",
            access_for("http://localhost/", CrawlSettings(headers=settings.headers)).headers,
            tuple(map(str.strip, settings.allow_network)),
        )
        self._headers: dict[str, tuple[tuple[str, str], ...]] = {}
        self._networks: dict[str, tuple[str, ...]] = {}

    def allow(self, typed: TypedURL) -> None:
        self._networks.setdefault(hostname_of(typed.url), self._common.networks)
        self._headers.setdefault(origin_of(typed.url), self._common.headers)
        if typed.credentials:
            self._headers[origin_of(typed.url)] = (*self._common.headers, ("Authorization", typed.credentials))

    async def visit(self, task: Task, step: Step) -> Visit:
        """A listed host is looked up only once the guard refuses it, so that a public one costs no second lookup."""
        origin, hostname = origin_of(task.url), hostname_of(task.url)
        if task.login:
            # A sign-in visits the site and the login page, and must not be repeated.
            named = await asyncio.to_thread(access_for, task.login.start, self._settings)
            return await step(replace(task, access=replace(named, login_origins=task.access.login_origins)))
        networks = self._networks.get(hostname, self._common.networks)
        access = replace(task.access, origin=origin, headers=self._headers.get(origin, ()), networks=networks)
        visit = await step(replace(task, access=access))
        refused = isinstance(visit.outcome, Skipped) and visit.outcome.reason == "private_address"
        if refused and hostname in self._networks:
            self._networks[hostname] = (await asyncio.to_thread(access_for, task.url, self._settings)).networks
            return await step(replace(task, access=replace(access, networks=self._networks[hostname])))
        return visit
