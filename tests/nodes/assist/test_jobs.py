import pytest

from nodes.gateway.job_service import JobService
from rmi.errors import NotFound
from rmi.jobs import Words
from rmi.limits import cluster as limits


def test_a_job_that_was_stopped_for_want_of_a_follower_does_not_pass_for_whole(monkeypatch):
    monkeypatch.setattr(limits, "UNWATCHED_JOB_SECONDS", -1)
    service = JobService(None, None, None)
    job = service._start(iter([Words("Half an"), Words(" answer.")]))
    with pytest.raises(NotFound, match="Nobody followed"):
        service.follow_job(job, 0)
