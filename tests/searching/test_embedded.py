"""The embedded engine."""

from contextlib import ExitStack

import pytest

from tests.searching.contract import Contract
from tests.searching.corpus import Corpus


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    with ExitStack() as opened:

        def corpus(partitions=1):
            made = Corpus(tmp_path_factory.mktemp("index"), partitions)
            opened.callback(made.close)
            return made

        yield corpus


class TestEmbedded(Contract):
    pass
