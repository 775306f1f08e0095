"""The words that a page keeps in attributes: what its images show, and what it says of itself."""

import re

from nodes.crawling.html.prose import IMAGE_TEXT
from nodes.crawling.html.tree import Element
from nodes.crawling.text import one_line

_ICON_PIXELS = 48
# Two words, or a few characters of a script that is written without spaces.
_PHRASE = re.compile(r"[^\W\d_]{2}\S{0,20} (?:\S{1,20} ){0,3}?[^\W\d_]{2}|[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{4}")
_FILE_OR_SOURCE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|tiff?|heic)$|^screen ?shot \d|[{}\\]", re.I)
_ORNAMENT = re.compile(
    r"(?<![a-z])(?:icon|logo|avatar|emoji|badge|spacer|spinner|click here|enlarge|this image)s?(?![a-z])", re.I
)


def describe_images(root: Element) -> list[str]:
    """Makes the alt texts that are phrases a part of the page's text, and returns them. Changes the tree."""
    phrases = []
    for image in root.iter("img"):
        alt = one_line(image.get("alt", ""))
        if _PHRASE.search(alt) and not _FILE_OR_SOURCE.search(alt) and not _is_ornament(image, alt):
            image.set(IMAGE_TEXT, alt)
            phrases.append(alt)
    return phrases


def page_description(root: Element) -> str:
    stated = (meta.get("content", "") for meta in root.iter("meta") if meta.get("name", "").lower() == "description")
    return one_line(next(stated, ""))


def _is_ornament(image: Element, alt: str) -> bool:
    """Icons, logos and buttons."""
    sides = [side for name in ("width", "height") if (side := image.get(name, "").removesuffix("px")[:6]).isdecimal()]
    if sides and max(map(int, sides)) <= _ICON_PIXELS:
        return True
    # A longer text may well describe a logo.
    names = f"{image.get('class', '')} {image.get('src', '')[-100:]} {alt}"
    return alt.count(" ") < 4 and _ORNAMENT.search(names) is not None
