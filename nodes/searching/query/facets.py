"""Sums the barrels' counts of facet tokens into the four facets. Runs in the gateway."""

from collections import Counter
from urllib.parse import SplitResult

from nodes.searching.analysis.schema import site_tag, site_tags
from rmi.limits import searching as limits
from rmi.queries import FacetCounts
from rmi.searches import FacetCount, Facets


def facets_of(combinations: FacetCounts) -> Facets:
    counters: list[Counter[str]] = [Counter() for _ in Facets.__struct_fields__]
    for combination, count in combinations.items():
        for counter, value in zip(counters, combination.rsplit("|", len(counters) - 1), strict=True):
            if value:
                counter[value] += count
    hosts, types, languages, years = counters
    commonest = (sorted(one.items(), key=lambda item: (-item[1], item[0])) for one in (_sites(hosts), types, languages))
    ranked = [*commonest, sorted(years.items(), reverse=True)]
    return Facets(*([FacetCount(*item) for item in items[: limits.FACET_VALUES]] for items in ranked))


def _sites(hosts: Counter[str]) -> dict[str, int]:
    """Counts what `site:` finds for each host, which includes its subdomains."""
    tagged: Counter[str] = Counter()
    for host, count in hosts.items():
        tagged.update(dict.fromkeys(site_tags(SplitResult("", host, "/", "", "")), count))
    return {host: tagged[site_tag(host)] for host in hosts}
