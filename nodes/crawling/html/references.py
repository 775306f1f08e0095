"""Finds every URL that an HTML page leads to or loads. It runs in downloaders and site tools."""

import re
from urllib.parse import unquote

from turbohtml import Element

from nodes.crawling.html.tree import Page, attribute, first, has_many_tags, strings_at
from nodes.crawling.links import LinkResolver, RouteResolver
from nodes.crawling.parsed import Inspection, References, Source
from nodes.crawling.policy.directives import parse_refresh
from nodes.crawling.text import label
from rmi.hash_routes import route_of

element_ids = strings_at("descendant-or-self::*/@id")
_HREFS = strings_at("//a/@href")
_FOLLOWED_HREFS = strings_at("//a[not(@rel) or not(contains(translate(@rel, 'NOFLW', 'noflw'), 'nofollow'))]/@href")
_BODY_TEXTS = strings_at("//body//text()[not(parent::script or parent::style)]")
_ANCHOR_NAMES = strings_at("//a/@name")

_ASSET_RELATIONS = frozenset({"stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload"})
_LINK_RELATIONS = frozenset({"next", "prev", "enclosure"})
_SRCSET_URL = re.compile(r"[\s,]*(\S*[^\s,])(?:,|\s[^,]*|$)")
_MEDIA = re.compile(r"\b(?:image|video|audio)/|\.(?:svg|png|jpe?g|gif|swf|mp[34]|webm|wav|ogg)\b", re.I)
# Another copy of the page for programs: a feed, an API's record or the page's source.
_MACHINE_READABLE = re.compile(r"[/+](?:xml|json)|markdown|plain|wiki")
_OPTION_URL = re.compile(r"(?:https?://|\.{0,2}/)\S+|\S+\.(?:html?|php|aspx?|pdf)(?:\?\S*)?", re.I)
_SCRIPTED_URL = re.compile(
    r"""(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|window\.open)\()\s*(['"])([^'"]+)\1\s*(?:[;,)]|$)"""
)
_CLICKABLE = "[onclick], :is(tr, button, [role=link])[data-href]"
_VIEWED_FILE = re.compile(r"[?&]file=((?:https?(?::|%3a)|/|%2f)[^&#]+)", re.I)
_JUMP_MENU = "select:is(:not([name]), [onchange*=location], [onchange*=open])"
_ROUTE = re.compile("#[/!]")
_OTHER_SCHEME = re.compile(r"\s*(?!https?:)[a-z][a-z\d+.-]*:", re.I)
_PERMALINK = re.compile(r"[¶#§🔗⚓\ue000-\uf8ff]")
_STUB_CHARACTERS = 300


class PageReferences:
    """Make it before anything is removed from the tree: links count wherever they stand on the page."""

    def __init__(self, page: Page, source: Source) -> None:
        self._page, self._rendered = page, source.rendered
        self._nofollow = [attribute(link, "href") for link, rel in page.links_with_rel if "nofollow" in rel]
        self._links = (_FOLLOWED_HREFS if self._nofollow else _HREFS)(page.root)
        self._assets: list[str] = []
        self._canonical = self._redirect = ""
        for element in page.all("link"):
            self._add_link_element(element)
        for element in page.all("img", "script", "source", "video", "audio", "track"):
            self._add_assets(element)
        for element in page.all("area", "frame", "iframe", "embed", "object", "option", "form", "noframes", "svg"):
            self._add_other(element)
        refreshes = [meta for meta in page.all("meta") if attribute(meta, "http-equiv").lower() == "refresh"]
        if refreshes:
            self._add_refresh(next((meta for meta in refreshes if not meta.closest("noscript")), refreshes[0]))
        for element in page.root.select(_CLICKABLE):
            self._links += [href for _, href in _SCRIPTED_URL.findall(attribute(element, "onclick"))]
            self._links += filter(None, [element.attr("data-href")])
        for meta in page.all("meta"):
            self._links += [attribute(meta, "content")] if meta.attr("name") == "citation_pdf_url" else []
        if "javascript:" in (hrefs := "".join(self._links)):
            scripts = [unquote(href) for href in self._links if href.startswith("javascript:")]
            self._links += [href for script in scripts for _, href in _SCRIPTED_URL.findall(script)]
        base = next(filter(None, (base.attr("href") for base in page.all("base"))), None)
        self._resolver = (RouteResolver if source.rendered else LinkResolver)(source.url, base, page.charset)
        self._routes_elsewhere: list[str] = []
        # Only fetching the other document tells whether it is an app, so a link to its route counts for both.
        if not source.rendered and source.options.render != "never" and _ROUTE.search(hrefs):
            elsewhere = [href for href in self._links if route_of(href) and not href.lstrip().startswith("#")]
            routes = RouteResolver(source.url, base).targets(elsewhere)
            self._routes_elsewhere = [url for url in routes if "#" in url and not url.startswith(f"{source.url}#")]

    def resolved(self) -> References:
        resolver = self._resolver
        links, nofollow = resolver.targets(self._links) + self._routes_elsewhere, resolver.targets(self._nofollow)
        followed = set(links) if nofollow else ()
        return References(
            links,
            [url for url in nofollow if url not in followed],
            resolver.targets(self._assets),
            resolver.target(self._canonical),
            resolver.target(self._redirect),
        )

    def inspection(self) -> Inspection:
        fragments: dict[tuple[str, str], None] = {}
        malformed = []
        links = dict.fromkeys(self._links + self._nofollow)
        hrefs = list(links | dict.fromkeys(self._assets))
        for href, target in zip(hrefs, self._resolver.resolve(hrefs), strict=True):
            if target is None and not _OTHER_SCHEME.match(href):
                malformed.append(href)
            elif target and href in links and (fragment := href.partition("#")[2].strip()):
                fragments[target, unquote(fragment)] = None
        ids = element_ids(self._page.root) + _ANCHOR_NAMES(self._page.root)
        return Inspection(list(fragments), frozenset(ids + [unquote(name) for name in ids if "%" in name]), malformed)

    def anchor_texts(self, content: Element) -> list[tuple[str, str]]:
        """The target and text of each link to another page. Removes permalink signs, such as `¶`, from the tree."""
        hrefs, texts = [], []
        for link in list(content.iter_elements("a")):
            href, text = link.attr("href") or "#", link.text.strip()
            if len(text) == 1 and "#" in href and _PERMALINK.match(text):
                link.extract()
            elif text and (href[0] != "#" or self._rendered):
                hrefs.append(href)
                # Blocks within a link, as in a card, are separate words.
                texts.append(" ".join(link.strings) if len(link) > 1 and first(link, "div", "p", "br") else text)
        pairs = dict.fromkeys(zip(self._resolver.resolve(hrefs), texts, strict=True))
        return [(url, label(text)) for url, text in pairs if url and url != self._resolver.url]

    def _add_assets(self, element: Element) -> None:
        self._assets += filter(None, (element.attr("src"), element.attr("poster")))
        if srcset := element.attr("srcset"):
            self._assets += _SRCSET_URL.findall(" ".join(srcset.replace(",,", ",").split()).strip(", "))

    def _add_other(self, element: Element) -> None:
        tag = element.tag
        if tag == "area":
            is_nofollow = "nofollow" in attribute(element, "rel").lower()
            (self._nofollow if is_nofollow else self._links).append(attribute(element, "href"))
        elif tag in ("frame", "iframe"):
            self._links.append(href := element.attr("data-src") or attribute(element, "src"))
            # A viewer, such as PDF.js, is given its document in the query.
            self._links += map(unquote, _VIEWED_FILE.findall(href))
            self._links += _hrefs_in(attribute(element, "srcdoc"))
        elif tag == "noframes":
            self._links += _hrefs_in(element.text)
        elif tag == "svg":
            self._links += [attribute(link, "xlink:href") for link in element.iter_elements("a")]
        elif tag in ("embed", "object"):
            source = element.select_one("param:is([name=src i], [name=url i])")
            href = element.attr("src") or element.attr("data") or (attribute(source, "value") if source else "")
            (self._assets if _MEDIA.search(f"{element.attr('type')} {href}") else self._links).append(href)
        elif tag == "option":
            if _OPTION_URL.fullmatch(value := attribute(element, "value")) and element.closest(_JUMP_MENU):
                self._links.append(value)
        elif attribute(element, "method").lower() in ("", "get") and element.select_one("[name]") is None:
            # A form that submits no field is a link drawn as a button.
            buttons = element.select("button, [type=submit]")
            self._links += [button.attr("formaction") or attribute(element, "action") for button in buttons]

    def _add_link_element(self, element: Element) -> None:
        relations, href = attribute(element, "rel").lower().split(), attribute(element, "href")
        if not _ASSET_RELATIONS.isdisjoint(relations):
            self._assets.append(href)
        elif "canonical" in relations:
            self._canonical = self._canonical or href
        elif leads_to_document(relations, attribute(element, "type"), attribute(element, "hreflang")):
            self._links.append(href)

    def _add_refresh(self, element: Element) -> None:
        refresh = parse_refresh(attribute(element, "content"))
        if refresh is None or (element.closest("noscript") and not self._is_scripted_redirect()):
            return
        if refresh.is_redirect:
            self._redirect = refresh.href
        else:
            self._links.append(refresh.href)

    def _is_scripted_redirect(self) -> bool:
        """Whether the page is a stub that a script moves on from, with a refresh in `noscript` as the fallback."""
        if not any("location" in script.text for script in self._page.all("script")):
            return False
        return sum(len(text.strip()) for text in _BODY_TEXTS(self._page.root)) < _STUB_CHARACTERS


def _hrefs_in(markup: str) -> list[str]:
    """For markup that the parser leaves as text."""
    return _HREFS(Page(markup).root) if "href" in markup and not has_many_tags(markup.encode()) else []


def leads_to_document(relations: list[str], media_type: str, language: str) -> bool:
    """Whether a `link` element or Link header names the next or previous page, a translation or a download."""
    if "alternate" in relations:
        return bool(language or media_type) and not _MACHINE_READABLE.search(media_type.replace("xhtml+xml", ""))
    return not _LINK_RELATIONS.isdisjoint(relations)
