import pytest

from tests.cluster.nodes import Nodes


@pytest.fixture
def nodes(tmp_path):
    with Nodes(tmp_path / "data") as running:
        yield running
