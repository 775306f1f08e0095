"""The embedding model on pages."""

import pytest

from nodes.embedding.files import model_files
from nodes.searching.stored.format import encode
from rmi.documents import Document
from rmi.errors import NotConfigured
from rmi.vectors import Unembedded

SECTION = "{}\nThis part of the page has enough words in it to be a passage of its own, and then a few more of them.\n"


def unembedded(*headings, earlier=None):
    document = Document("Title", "".join(map(SECTION.format, headings)), layout="2p" * len(headings))
    return Unembedded(1, 1, encode("http://site.test/", document), earlier)


def test_only_the_passages_that_changed_are_embedded_again(model, monkeypatch):
    first, embed, texts = model.vectors(unembedded("Cats", "Dogs", "Fish")), model._embed, []
    monkeypatch.setattr(model, "_embed", lambda text: texts.append(text) or embed(text))
    second = model.vectors(unembedded("Birds", "Cats", "Fish", earlier=first))
    assert ["Birds" in text for text in texts] == [True]
    assert second == model.vectors(unembedded("Birds", "Cats", "Fish"))


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("Call os.getcwd() and xmlrpc_dumps to marshal the parameters, which returns a string.", True),
        ("Canteen", True),
        (
            "Die Mitarbeiter haben jedes Jahr Anspruch auf bezahlten Urlaub, der rechtzeitig beantragt werden muss.",
            False,
        ),
        ("Les employés ont droit chaque année à des congés payés, qu'ils doivent demander à leur responsable.", False),
        ("Сотрудники имеют право на ежегодный оплачиваемый отпуск по заявлению.", False),
        ("员工每年享有带薪年假，需要提前向经理申请。", False),
        ("", False),
    ],
)
def test_a_page_in_a_language_that_the_model_does_not_know_gets_no_vectors(model, text, known):
    page = Unembedded(1, 1, encode("http://site.test/", Document("", text)), None)
    assert bool(model.vectors(page).vectors) == known


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(NotConfigured, match="is not a model's folder"):
        model_files(str(tmp_path), print)
