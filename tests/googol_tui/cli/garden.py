"""The site that the commands' and the console's tests crawl."""

from tests.site import Reply, html, redirect

AWKWARD_TITLE = "[/b][link=x]Moss[/] [@click=app.quit]苔の庭[/] $primary \\[x]"
BEDS = 14


def garden():
    """17 pages to index, a broken link, a redirect, and a page that robots.txt forbids."""
    beds = [f"/beds/{n}.html" for n in range(BEDS)]
    pages = {
        "/": html("Garden", "Welcome. We grow tulips.", ["/roses.html", "/moss.html", "/gone", "/old", "/shed", *beds]),
        "/roses.html": html(
            "Pruning roses", "Roses want pruning in winter. Mulch them in spring.", ["/", "/moss.html"]
        ),
        "/moss.html": html(f"{AWKWARD_TITLE}\x1b[2J", "Moss likes [bold]shade[/bold] \x1b]0;owned\x07.", ["/"]),
        "/old": redirect("/roses.html"),
        "/shed": html("Shed", "Spades."),
        "/robots.txt": Reply("User-agent: *\nDisallow: /shed\n", type="text/plain"),
    }
    for n, path in enumerate(beds):
        pages[path] = html(f"Tulips, bed {n}", f"Tulips of kind{n} grow in row{n} by gate{n}.", ["/", "/roses.html"])
    return pages


def handbook():
    """Enough distinct pages that losing them all is a mass change."""
    pages = {f"/{n}": html(f"Chapter {n}", f"About topic{n}, with word{n}, term{n} and name{n}.") for n in range(20)}
    return pages | {"/": html("Handbook", "The table of contents.", pages)}


def maintenance(request):
    """What a site that is down may answer for every URL."""
    return html("Maintenance", f"We are down for maintenance and will be back soon. Request {len(request.path)}.")
