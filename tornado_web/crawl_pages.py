"""The admin's pages that start, show, edit and act on crawls, in the web server. Every action is a plain form."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from rmi.crawl_edits import form_texts, read_whole_form
from rmi.crawl_settings import SETTINGS, CrawlSettings, merge_settings
from rmi.crawls import CrawlInfo
from rmi.errors import InvalidRequest, NotFound
from rmi.limits.web import CRAWLS_SHOWN
from rmi.sites import Site
from tornado_web.admin_display import Paging
from tornado_web.admin_pages import AdminPage
from tornado_web.crawl_request import CrawlRequest, read_crawl_form
from tornado_web.display import link

_SECRETS = [name for name, setting in SETTINGS.items() if setting.secret]


class _SettingsPage(AdminPage):
    def typed(self, name: str) -> str:
        return self.get_argument(name, "")

    def typed_settings(self) -> dict[str, str]:
        return {name: self.typed(name) for name in SETTINGS}

    def form(self, texts: dict[str, str], stored: CrawlSettings | None = None) -> dict[str, object]:
        """What `_settings.html` draws. A secret that was typed is never sent back: the field shows the stored one."""
        masks = form_texts(stored or CrawlSettings())
        dropped = [name for name in _SECRETS if texts[name].split() != masks[name].split()]
        return {"texts": texts | {name: masks[name] for name in _SECRETS}, "dropped": dropped}


class CrawlPage(_SettingsPage):
    """A GET never starts a crawl, so neither can a link on another site."""

    async def get(self) -> None:
        if not (name := self.typed("id")):
            await self._show_list(None)
            return
        crawl = await self.call(self.gateway.crawl, name)
        settings = await self.call(self.gateway.crawl_settings, name) if crawl.editable else CrawlSettings()
        changes = self.context.saved_changes.pop(crawl.id, None) if self.typed("saved") else None
        self.render("crawl.html", crawl=crawl, texts=form_texts(settings), changes=changes)

    async def post(self) -> None:
        try:
            asked = read_crawl_form(self.typed)
            if known := await self._crawl_that_would_change(asked):
                await self._offer_edit(known, asked)
                return
            crawl = await self.call(self.gateway.enqueue, *asked)
        except InvalidRequest as error:
            await self._show_list(self.fail_with(error).message)
        else:
            self.redirect(link("crawl", id=crawl.id), status=303)

    async def _crawl_that_would_change(self, asked: CrawlRequest) -> CrawlInfo | None:
        if asked.settings or asked.clear:
            site = Site(asked.url, asked.settings or CrawlSettings())
            change, *_ = await self.call(self.gateway.apply_sites, [site], dry_run=True)
            if change.action == "change":
                return await self.call(self.gateway.crawl, str(change.crawl))
        return None

    async def _offer_edit(self, crawl: CrawlInfo, asked: CrawlRequest) -> None:
        """The form for a new crawl does not show what an existing one has, so it never changes one."""
        stored = await self.call(self.gateway.crawl_settings, str(crawl.id))
        given = asked.settings or CrawlSettings()
        lists = {
            name: tuple(dict.fromkeys((*getattr(stored, name), *getattr(given, name))))
            for name, setting in SETTINGS.items()
            if setting.repeated and not setting.type.separator
        }
        texts = form_texts(merge_settings(stored, replace(given, **lists), asked.clear))
        self.render("edit.html", crawl=crawl, error=None, exists=True, **self.form(texts, stored))

    async def _show_list(self, error: str | None) -> None:
        crawls, wanted = (await self.call(self.gateway.status)).crawls, self.typed("filter")
        matching = [crawl for crawl in reversed(crawls) if wanted.lower() in f"{crawl.url} {crawl.shown_state}".lower()]
        paging = Paging(self.number("page", 1), len(matching), CRAWLS_SHOWN)
        self.render(
            "crawls.html",
            url=self.typed("url"),
            error=error,
            total=len(crawls),
            wanted=wanted,
            crawls=paging.of(matching),
            reply=paging,
            here=partial(link, "crawl", filter=wanted or None),
            **self.form(self.typed_settings()),
        )


class EditPage(_SettingsPage):
    async def get(self) -> None:
        await self._show(None, None)

    async def post(self) -> None:
        texts = self.typed_settings()
        try:
            crawl = await self.call(self.gateway.edit, self.typed("id"), read_whole_form(texts))
        except InvalidRequest as error:
            await self._show(texts, self.fail_with(error).message)
            return
        # The second request of a double click changes nothing, and must not hide what the first changed.
        self.context.saved_changes[crawl.id] = crawl.changes or self.context.saved_changes.get(crawl.id, [])
        self.redirect(link("crawl", id=crawl.id, saved=1), status=303)

    async def _show(self, texts: dict[str, str] | None, error: str | None) -> None:
        crawl = await self.call(self.gateway.crawl, self.typed("id"))
        stored = await self.call(self.gateway.crawl_settings, str(crawl.id))
        form = self.form(texts or form_texts(stored), stored)
        self.render("edit.html", crawl=crawl, error=error, exists=False, **form)


class CrawlActionPage(AdminPage):
    async def post(self) -> None:
        name = self.get_argument("id")
        if self.route_name != "forget":
            self.redirect(link("crawl", id=(await self.act_on_crawl(name)).id), status=303)
            return
        # The second request of a double click finds it gone, as was wanted.
        with suppress(NotFound):
            await self.act_on_crawl(name)
        self.redirect(link("crawl"), status=303)
