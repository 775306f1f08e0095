"""The themes, and the small pieces of styled text that the views share.

Crawled text becomes `Content` only through `text`, so it is never read as markup or as an escape code.
"""

from textual.content import Content
from textual.theme import Theme

from googol_tui.wording import plain
from rmi.advice import reword

MUTED = "$text-muted"
KEY = "bold $text-accent"
MATCH = "bold $text-accent"
CURRENT_MATCH = "bold $background on $accent"
LINK = "$text-success"
TITLE = "bold $text-primary"

DARK = Theme(
    name="googol-dark",
    primary="#6ea8fe",
    secondary="#b392f0",
    accent="#f2b544",
    success="#57c78a",
    warning="#f2b544",
    error="#f47067",
    foreground="#dde3ec",
    background="#11151c",
    surface="#171c26",
    panel="#202735",
    variables={"text-muted": "#8f9bb0", "border-blurred": "#354055"},
)
LIGHT = Theme(
    name="googol-light",
    dark=False,
    primary="#1a63d8",
    secondary="#7b4bd1",
    accent="#d97a00",
    success="#1a9655",
    warning="#d97a00",
    error="#d1352b",
    foreground="#1d2430",
    background="#fcfcfa",
    surface="#f4f5f7",
    panel="#e6e9ef",
    variables={"text-muted": "#5c6778", "border-blurred": "#bcc4d1"},
)

# Each state has a symbol and a word, so that colour is never the only cue.
_STATES = {
    ("●", "$text-success"): ("ready", "online", "healthy"),
    ("✓", "$text-success"): ("done", "indexed"),
    ("▶", "$text-primary"): ("running",),
    ("…", "$text-primary"): ("queued", "embedding"),
    ("‖", "$text-warning"): ("paused",),
    ("◐", "$text-warning"): ("behind", "copying"),
    ("!", "$text-warning"): ("attention", "degraded"),
    ("−", "$text-warning"): ("skipped",),
    ("→", MUTED): ("redirected",),
    ("○", MUTED): ("off",),
    ("=", MUTED): ("duplicate",),
    ("✗", "$text-error"): ("offline", "failed", "not healthy"),
}
_SYMBOLS = {name: symbol for symbol, names in _STATES.items() for name in names}


def text(untrusted: str, style: str = "") -> Content:
    return Content.styled(plain(untrusted), style) if style else Content(plain(untrusted))


def message(sentence: str, style: str = "") -> Content:
    """A note, reason or error from the cluster, naming the console's keys and fields in place of commands and flags."""
    return text(reword(sentence, "console"), style)


def state(name: str, label: str | None = None) -> Content:
    symbol, style = _SYMBOLS.get(name, ("?", MUTED))
    return text(f"{symbol} {label or name}", style)


def number(value: int, style: str = "") -> Content:
    return text(f"{value:,}", style if value else MUTED)


def rate(pages_a_second: float | None) -> str:
    return "" if pages_a_second is None else f"{pages_a_second:,.{0 if pages_a_second >= 10 else 1}f}/s"


def bar(done: int, total: int, width: int) -> Content:
    filled = width * done // total if total else 0
    return Content.assemble(("━" * filled, "$primary"), ("─" * (width - filled), "$border-blurred"))


def short_url(url: str) -> str:
    return url.partition("://")[2] or url


def hint(sentence: str, *, heading: str = "", error: bool = False) -> Content:
    """The message that a pane shows in place of rows. Unless it is an error, `backticks` in it mark keys."""
    if error:
        return Content.assemble(state("failed", heading or "That did not work"), "\n\n", message(sentence))
    pieces = (Content.styled(piece, KEY if odd % 2 else MUTED) for odd, piece in enumerate(sentence.split("`")))
    return Content.assemble(*((text(heading, "bold"), "\n\n") if heading else ()), *pieces)


def justified(left: Content, right: Content, width: int) -> Content:
    """One line with a piece at each end. The left one is truncated to fit."""
    return left.truncate(max(width - right.cell_length - 1, 1), ellipsis=True, pad=True) + " " + right
