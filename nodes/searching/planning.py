"""From a query to an engine's plan: which pages match, and what each signal in their text is worth."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from ada_url import URL

from nodes.searching import words
from nodes.searching.analysis import ENGLISH, accented_prefix, analyzer
from nodes.searching.engine import Among, Engine, Flat, Group, Plan, Prefix, Tokens
from nodes.searching.fields import Field, Tag, label, site_tag, tag
from rmi.limits import searching as limits
from rmi.queries import Clause, Query

WORD_WEIGHTS: dict[Field, float] = {"title": 1.0, "headings": 0.5, "terms": 0.3, "url": 0.5}
"""For each word, beside its BM25 in the text, which has weight one."""
PHRASE_WEIGHTS: dict[Field, float] = {"text": 0.5, "title": 0.5, "headings": 0.7, "terms": 0.3}
"""For all the words in a row."""
NAME_SCORES: dict[Tag, float] = {"title": 12.0, "heading": 10.0, "term": 4.0}
"""For a title, heading or defined term that is the query and nothing more."""
ID_SCORE = 12.0
FORM_SCORE = 1.0
COMPOUND_SCORE = 3.0
URL_SCORE = 1000.0

_COMPLETIONS = 5
_TYPE_NAMES = {"htm": "html", "txt": "text", "md": "markdown"}


class Planner:
    """Plans one query for one index."""

    def __init__(self, query: Query, languages: Collection[str], engine: Engine, resolve: Callable[[str], int]) -> None:
        self._query, self._engine, self._resolve = query, engine, resolve
        self._languages = sorted(languages) or [ENGLISH]
        self._sought = [clause for group in query.required for clause in group if not _is_filter(clause)]
        self._words = [word for clause in self._sought for word in words.split(clause.text)]
        self.text = " ".join(clause.text for clause in self._sought)
        """What is sought, without operators."""
        self.completions = [
            form
            for clause in self._sought
            if clause.kind == "prefix"
            for form, _ in engine.forms(_unfinished(clause), _COMPLETIONS * 4)
            if form.isalnum()
        ][:_COMPLETIONS]
        every = {*self._words, *self.completions, *(word for c in query.excluded for word in words.split(c.text))}
        if query.relaxed:
            every.update(part for word in self._words for part in words.humps(word))
        spelt = {word: self._accented(word) for word in every}
        self._stems = {
            language: {word: analyzer(language).stem(spelling) for word, spelling in spelt.items()}
            for language in self._languages
        }

    def _accented(self, word: str) -> str:
        """The word as pages spell it, if it was typed without the accents that its stem depends on."""
        if self._languages == [ENGLISH] or (folded := words.fold(word)) != words.lower(word):
            return word
        prefix = accented_prefix(folded)
        return next((form.removeprefix(prefix) for form, _ in self._engine.forms(prefix, 1)), word)

    def stems(self, language: str) -> list[str]:
        """What to look for in the text of a page, in the query's order."""
        stems = self._stems.get(language, {})
        sought = self._words + self.completions
        if self._query.relaxed:
            sought += [part for word in self._words for part in words.humps(word)]
        return [stems[word] for word in sought if word in stems]

    def plan(self, scored: bool = True) -> Plan:
        """Each page is matched by the stems of its own language. Languages that stem the query alike share a plan."""
        alike: dict[tuple[str, ...], list[str]] = {}
        for language, stems in self._stems.items():
            alike.setdefault(tuple(stems.values()), []).append(language)
        plans = []
        for languages in alike.values():
            stems = self._stems[languages[0]]
            must = self._required(stems)
            if len(alike) > 1 or (not must and self._query.excluded):
                must.append(Flat(_any([Tokens("tags", (tag("language", name),)) for name in languages])))
            must_not = [self._exclusion(clause, stems) for clause in self._query.excluded]
            plans.append(Group(must, list(self._signals(stems)) if scored and must else [], must_not))
        return _any(plans) if scored else Flat(_any(plans))

    def _required(self, stems: dict[str, str]) -> list[Plan]:
        groups = self._query.required
        if self._words:
            # Beside words, a stray sign such as a dash is no condition.
            groups = [group for group in groups if any(_is_filter(c) or words.split(c.text) for c in group)]
        if not self._query.relaxed:
            return [_any([self._match(clause, stems) for clause in group]) for group in groups]
        strict = [group for group in groups if not any(map(is_loose, group))]
        loose = [clause for group in groups if group not in strict for clause in group]
        some = [plan for clause in loose for plan in self._partial(clause, stems)]
        must = [_any([self._match(clause, stems) for clause in group]) for group in strict]
        return [*must, _any(some)]

    def _match(self, clause: Clause, stems: dict[str, str]) -> Plan:
        if _is_filter(clause):
            return Flat(Tokens("tags", (_filter_tag(clause),)))
        field: Field = "title" if clause.in_title else "text"
        found = words.split(clause.text)
        if not found:
            signs = [form for chunk in clause.text.split() for form in words.compounds(chunk)]
            return Group([Flat(Tokens("forms", (sign,)), FORM_SCORE) for sign in signs])
        if clause.kind in ("phrase", "url"):
            forms = [Flat(Tokens("forms", (form,))) for form in dict.fromkeys(map(words.fold, found))]
            phrase = Group([_row(field, found, stems), *forms])
            page = self._page_at(clause.text) if clause.kind == "url" else None
            return phrase if page is None else _any([phrase, Flat(Among([page]), URL_SCORE)])
        runs = _runs(clause.text, found)
        must: list[Plan] = [_row(field, run, stems) for run in runs]
        if clause.kind == "prefix":
            begun = Prefix("title" if clause.in_title else "forms", _unfinished(clause))
            likely = [_row(field, [form], stems, 1 / _COMPLETIONS) for form in self.completions]
            must = [_row(field, [word], stems) for word in found]
            must[-1] = _any([must[-1], begun, *likely])
        elif self._languages != [ENGLISH] and not clause.in_title:
            # With and without its accents, a word may have two stems.
            must = [
                _any([plan, Flat(Tokens("forms", (words.fold(run[0]),)))]) if len(run) == 1 else plan
                for plan, run in zip(must, runs, strict=True)
            ]
        return must[0] if len(must) == 1 else Group(must)

    def _partial(self, clause: Clause, stems: dict[str, str]) -> Iterator[Plan]:
        if not is_loose(clause):
            yield self._match(clause, stems)
            return
        for run in _runs(clause.text, words.split(clause.text)):
            if len(run) > 1:
                yield from (_row("text", list(pair), stems) for pair in pairwise(run))
                continue
            yield from (_row(field, run, stems, WORD_WEIGHTS.get(field, 1)) for field in ("text", "url", "terms"))
            if humps := words.humps(run[0]):
                yield Group([_row("text", [part], stems) for part in humps])

    def _exclusion(self, clause: Clause, stems: dict[str, str]) -> Plan:
        if clause.kind == "words" and len(found := words.split(clause.text)) > 1:
            return _row("title" if clause.in_title else "text", found, stems)
        return self._match(clause, stems)

    def _signals(self, stems: dict[str, str]) -> Iterator[Plan]:
        ranked = self._words[: limits.RANKED_WORDS]
        for word in dict.fromkeys(ranked):
            yield from (_row(field, [word], stems, weight) for field, weight in WORD_WEIGHTS.items())
            yield Flat(Tokens("forms", (words.fold(word),)), FORM_SCORE)
        for form in self.completions:
            yield _row("title", [form], stems, WORD_WEIGHTS["title"] / 2)
        if len(ranked) > 1:
            yield from (_row(field, ranked, stems, weight) for field, weight in PHRASE_WEIGHTS.items())
        chunks = self.text.split()[: limits.RANKED_WORDS]
        wholes = [form for chunk in chunks for form in words.compounds(chunk)][: limits.RANKED_WORDS]
        yield from (Flat(Tokens("forms", (form,)), COMPOUND_SCORE) for form in wholes)
        if name := label(self.text):
            yield from (Flat(Tokens("tags", (tag(kind, name),)), score) for kind, score in NAME_SCORES.items())
        if len(chunks) == 1:
            ids = wholes or [name]
            yield from (Flat(Tokens("tags", (tag("id", form),)), ID_SCORE / len(ids)) for form in ids)

    def _page_at(self, typed: str) -> int | None:
        try:
            return self._resolve(URL(typed).href.partition("#")[0])
        except ValueError:
            return None


def is_loose(clause: Clause) -> bool:
    """Whether a relaxed search may do without it."""
    return clause.kind in ("words", "prefix", "url") and not clause.in_title


def _is_filter(clause: Clause) -> bool:
    return clause.kind in ("site", "type")


def _filter_tag(clause: Clause) -> str:
    if clause.kind == "type":
        name = clause.text.lower().lstrip(".")
        return tag("type", _TYPE_NAMES.get(name, name))
    typed = clause.text.lstrip("*.").rstrip("*")
    with suppress(ValueError):
        url = URL(typed if "://" in typed else f"http://{typed}")
        return site_tag(url.host, url.pathname)
    return site_tag(typed)


def _unfinished(clause: Clause) -> str:
    return words.fold(words.split(clause.text)[-1])


def _runs(text: str, found: list[str]) -> list[list[str]]:
    """A chunk's words, with those together that mean nothing apart: unspaced characters, and the digits of `3.11`."""
    runs: list[list[str]] = []
    end = 0
    for word in found:
        start = text.find(word, end)
        last = runs[-1][-1] if runs else ""
        unspaced = start == end and words.is_unspaced(last) and words.is_unspaced(word)
        if unspaced or (last.isdigit() and word.isdigit()):
            runs[-1].append(word)
        else:
            runs.append([word])
        end = start + len(word)
    return runs


def _row(field: Field, row: list[str], stems: dict[str, str], weight: float = 1.0) -> Tokens:
    return Tokens(field, tuple(stems[word] for word in row), weight)


def _any(plans: Sequence[Plan]) -> Plan:
    return plans[0] if len(plans) == 1 else Group(should=plans)
