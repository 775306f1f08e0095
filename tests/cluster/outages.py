"""What sites answer on a bad day, as pages for `tests.site.Site`."""

import uuid

from tests.site import Reply, html, redirect

OUTAGES = {
    "notice with a request id": lambda request: html("Maintenance", f"We will be back soon. Request {uuid.uuid4()}"),
    "login form": lambda request: html(
        "Log in", f"Please log in to see {request.path}. <form>User <input> Password <input type=password></form>"
    ),
    "noindex notice": lambda request: "<meta name=robots content=noindex><title>Denied</title><p>Permission denied",
    "script shell": lambda request: "<title>Sign in</title><div id=root></div><script src=/login.js></script>",
    "empty": lambda request: Reply(""),
    "404": lambda request: Reply("", 404),
    "401": lambda request: Reply("", 401),
    "redirect to a login": lambda request: redirect(f"/login?next={request.path}", 302),
}
