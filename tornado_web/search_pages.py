"""The pages that anyone may read, in the web server: search, link lists, and the OpenSearch description."""

from functools import partial
from urllib.parse import parse_qs

from msgspec.structs import replace

from rmi.errors import GoogolError, NotFound
from rmi.searches import SearchRequest
from rmi.site_names import with_new_site_names
from tornado_web.display import link
from tornado_web.facets import active_filters, facet_links
from tornado_web.handler import Handler
from tornado_web.page import Page
from tornado_web.search_request import parameters_of


class SearchPage(Page):
    section = "search"

    async def get(self) -> None:
        request = self.search_request()
        parameters, filters = parameters_of(request), list(active_filters(request))
        # A new search from the box keeps the filters and the order. `match` was a choice about these words.
        kept = parameters_of(replace(request, words="", match="auto"))
        shown = {"search": request, "here": partial(link, "", **parameters), "filters": filters, "kept": kept}
        try:
            if request.words or filters:
                counted = request.submitted and self._is_new(request.words)
                reply = await self.call(self.gateway.search, replace(request, facets=True, submitted=counted))
                facets, results = list(facet_links(request, reply)), with_new_site_names(reply.results)
                self.render("results.html", reply=reply, facets=facets, results=results, **shown)
            else:
                self.render("home.html", index=await self.index_summary())
        except GoogolError as error:
            # The search box stays, with its words, so that trying again takes one key.
            self.render("search_failed.html", message=self.fail_with(error).message, **shown)

    def _is_new(self, words: str) -> bool:
        """False when a search is narrowed or sorted, and when the admin tries one from the log's pages."""
        path, _, query = self.request.headers.get("Referer", "").partition("?")
        earlier = [typed.strip() for typed in parse_qs(query).get("words", [])]
        return words not in earlier and not path.endswith(("/searches", "/curation"))


class LinksPage(Page):
    section = "search"

    async def get(self) -> None:
        url, direction = self.url_argument(), self.route_name
        try:
            reply = await self.call(getattr(self.gateway, direction), url, self.number("page", 1))
        except NotFound:
            reply = None
        here = partial(link, direction, url=url)
        self.render(
            "links.html", url=url, direction=direction, reply=reply, here=here, search=SearchRequest(""), kept={}
        )


class OpenSearchDescription(Handler):
    def get(self) -> None:
        self.set_header("Content-Type", "application/opensearchdescription+xml; charset=utf-8")
        self.render("opensearch.xml", base=self.base_url)
