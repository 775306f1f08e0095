import asyncio

import pytest

from nodes.tools.run import Run
from rmi.errors import GoogolError


class Panic(BaseException):
    pass


@pytest.mark.parametrize("error", [Panic, asyncio.CancelledError])
def test_an_error_that_is_not_an_exception_does_not_pass_for_success(error):
    async def work(run):
        run.add([1])
        raise error

    results = iter(Run(work))
    assert next(results) == 1
    with pytest.raises(GoogolError, match=error.__name__):
        next(results)
