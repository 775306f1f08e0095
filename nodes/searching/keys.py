"""The key of a variant, and who sees which audience. Used in barrels."""

from xxhash import xxh3_64_intdigest

from rmi.pages import Audience

AUDIENCES: tuple[Audience, ...] = ("everyone", "guests", "readers", "nobody")
FOR_GUESTS: tuple[Audience, ...] = ("everyone", "guests")
FOR_READERS: tuple[Audience, ...] = ("everyone", "readers")


def variant_key(page: int, variant: int) -> int:
    """63 bits that identify one variant of a page in every store. Stored, so it must never change."""
    return xxh3_64_intdigest(b"%d/%d" % (page, variant)) >> 1 if variant else page
