"""Hash routes: the fragments, such as `#/buttons`, by which an app in the browser names its pages."""

ROUTE_MARKS = ("#/", "#!")


def route_of(url: str) -> str:
    """The route with its `#`, and without a second fragment. Empty for any other fragment, and for the app's root."""
    route = "#" + url.partition("#")[2].partition("#")[0]
    return route if route.startswith(ROUTE_MARKS) and route.strip("#!/") else ""


def without_fragment(url: str) -> str:
    return url.partition("#")[0]
