"""The pages that anyone may read, in the web server: search, link lists, and the OpenSearch description."""

from functools import partial

from rmi.errors import GoogolError
from tornado_web.display import link
from tornado_web.handler import Handler
from tornado_web.page import Page


class SearchPage(Page):
    section = "search"

    async def get(self) -> None:
        request = self.search_request()
        try:
            if request.words:
                reply = await self.call(self.gateway.search, request)
                self.render("results.html", search=request, reply=reply, here=self._here(request.words, request.sort))
            else:
                self.render("home.html", index=await self.index_summary())
        except GoogolError as error:
            # The search box stays, with its words, so that trying again takes one key.
            self.render("search_failed.html", search=request, message=self.fail_with(error).message)

    @staticmethod
    def _here(words: str, sort: str) -> partial[str]:
        return partial(link, "", words=words, sort=None if sort == "relevance" else sort)


class LinksPage(Page):
    section = "search"

    async def get(self) -> None:
        url, direction = self.url_argument(), self.route_name
        reply = await self.call(getattr(self.gateway, direction), url, self.number("page", 1))
        self.render("links.html", url=url, direction=direction, reply=reply, here=partial(link, direction, url=url))


class OpenSearchDescription(Handler):
    def get(self) -> None:
        self.set_header("Content-Type", "application/opensearchdescription+xml; charset=utf-8")
        self.render("opensearch.xml", base=self.base_url)
