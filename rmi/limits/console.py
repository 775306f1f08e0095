"""The console and the client commands"""

GATEWAY_ABSENT_SECONDS = 300.0
"""`--wait` gives up when the gateway has been away this long; the crawl goes on when it returns."""
