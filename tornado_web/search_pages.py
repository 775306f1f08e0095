"""The pages that anyone may read: search, a page's links, and the description for browsers' search bars."""

from functools import partial

from rmi.errors import GoogolError
from tornado_web.display import link
from tornado_web.handler import Handler
from tornado_web.page import Page


class SearchPage(Page):
    open_to_all = True
    section = "search"

    async def get(self) -> None:
        request = self.search_request()
        try:
            if request.words:
                reply = await self.call(self.gateway.search, request)
                self.render("results.html", search=request, reply=reply, here=self._here(request.words, request.sort))
            else:
                self.render("home.html", status=await self.call(self.gateway.status))
        except GoogolError as error:
            # The search box stays, with its words, so that trying again takes one key.
            self.set_error_status(error)
            self.render("search_failed.html", search=request, message=self.told(error))

    @staticmethod
    def _here(words: str, sort: str) -> partial[str]:
        return partial(link, "", words=words, sort=None if sort == "relevance" else sort)


class LinksPage(Page):
    open_to_all = True
    section = "search"

    async def get(self, direction: str) -> None:
        url = self.url_argument()
        reply = await self.call(getattr(self.gateway, direction), url, self.number("page", 1))
        self.render("links.html", url=url, direction=direction, reply=reply, here=partial(link, direction, url=url))


class OpenSearchDescription(Handler):
    open_to_all = True

    def get(self) -> None:
        self.set_header("Content-Type", "application/opensearchdescription+xml; charset=utf-8")
        self.render("opensearch.xml", base=self.base_url)
