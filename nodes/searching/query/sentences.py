"""Tells a sentence or question from keywords, by its length and its function words. Used in the gateway and barrels.

The lists leave out words that are also common in technical English, such as `die`, `os` and `bin`.
"""

from nodes.searching.analysis import tokenizer
from rmi.queries import Query

_QUESTION_WORDS = """
    how what why when where which who whom whose can could should would do does did is are
    wie warum wieso wann wo welche welcher welches wer kann comment pourquoi quand quel quelle quels quelles combien
    como cuando donde cual cuales quien cuanto que porque quando onde qual quais quem quanto perche dove quale cosa
    hoe waarom wanneer waar welke wat как что почему где когда какой кто зачем
"""
_OTHER_FUNCTION_WORDS = """
    a an the i me my we our us you your it its he she they them their this that these those there am was were be been
    being has have had having will shall may might must to of in on at by for from with about as into than then so
    and or if but any some such also just please s t don doesn
    der das den dem des ein eine einen einem einer ich wir mein meine meinen man ist sind und oder zu von mit fur auf im
    le la les un une du de je nous mon ma mes est sont et ou pour dans sur avec au aux ce qui
    el los las una unos del yo mi mis es son y en por para se al lo um uma da dos na meu minha eu ao
    il gli di della che per io mio sono het een ik mijn van voor zijn naar
    и в на с я мы не по для из к о у это
"""
_OPENING = frozenset(_QUESTION_WORDS.split())
FUNCTION_WORDS = _OPENING.union(_OTHER_FUNCTION_WORDS.split())
"""Folded. They say little about a sentence's subject."""
PROSE_WORDS = FUNCTION_WORDS.union(
    [
        "not",
        "no",
        "without",
        "within",
        "between",
        "after",
        "before",
        "during",
        "while",
        "until",
        "too",
        "already",
        "still",
        "again",
        "every",
        "each",
    ]
)
"""These too show that a query is prose, but they matter to its subject."""

_QUESTION_MARKS = ("?", "？", "؟")
_SHORTEST_QUESTION, _SHORTEST_SENTENCE, _MOST_KEYWORDS = 3, 4, 7


def is_sentence(query: Query) -> bool:
    """A query with `OR` is keywords. Words that signs join, as in `os.path`, count as one."""
    groups = [group for group in query.required if group[0].kind in ("words", "prefix") and not group[0].in_title]
    if not groups or any(len(group) > 1 for group in groups):
        return False
    chunks = [tokenizer.fold(clause.text.strip(",.!?¿")) for (clause,) in groups]
    if groups[-1][0].text.endswith(_QUESTION_MARKS) and len(tokenizer.split(" ".join(chunks))) > 1:
        return True
    if len(chunks) < _SHORTEST_SENTENCE:
        return len(chunks) >= _SHORTEST_QUESTION and chunks[0] in _OPENING
    return len(chunks) > _MOST_KEYWORDS or not PROSE_WORDS.isdisjoint(chunks)
