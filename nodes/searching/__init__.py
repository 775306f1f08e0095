"""From pages to ranked results: analysis, queries, link counts, snippets and engines. No Pyro."""
