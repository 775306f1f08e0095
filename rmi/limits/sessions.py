"""Cookies and logins"""

COOKIE_BYTES = 4096
"""A cookie whose name, value and path are longer is ignored."""

DOMAIN_COOKIES = 50
"""Cookies that a crawl keeps for one domain. Past it, the one that was set longest ago goes."""

CRAWL_COOKIES = 3000
"""Cookies that a crawl keeps in all. Past it, those of the domain that was used longest ago go."""

COOKIE_GATES = 100
"""Forms of URL that a crawl remembers as setting a cookie and redirecting back."""

LOGIN_TRIES = 3
"""Sign-ins in a row that get no answer or no page, over all rounds and restarts. A refusal ends them at once."""

HEADER_CHECK_PAGES = 20
"""Indexed pages that are requested after a 401, until one shows whether the crawl's password or header still works."""

LOGIN_STEPS = 3
"""Forms that one sign-in fills in, for sites that ask for the name and the password on separate pages."""

LOGIN_PAGE_BYTES = 512 * 2**10
"""So much of each page of a crawl with a login is searched for signs that the session has ended."""

SESSION_CHECK_PAGES = 3
"""Recent pages that a sign-in compares with a guest's view, if the start page is the same for both."""

COMPARED_PAGES = 20
"""Until a page is found that differs for guests, so many are also requested as a guest, and then one in so many."""

SESSION_MARKS = 40
"""The texts that are remembered of what only guests see on that page, and likewise of what only members see."""
