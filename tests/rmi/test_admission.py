"""Fair queuing and load shedding."""

from hypothesis import given
from hypothesis import strategies as st

from rmi.admission import Admission, FairQueue
from rmi.errors import Busy


def test_a_flow_waits_for_one_query_of_each_other_flow_and_not_for_their_backlog():
    queue = FairQueue(1, 100)
    assert queue.acquire("flood") is None
    backlog = [queue.acquire("flood") for _ in range(50)]
    visitor = queue.acquire("visitor")
    queue.release("flood", None)
    queue.release("flood", backlog[0])
    assert visitor.done() and not backlog[1].done()


def test_a_full_queue_refuses_the_longest_flow_at_once():
    queue = FairQueue(0, 3)
    *waiting, refused = [queue.acquire("flood") for _ in range(4)]
    assert isinstance(refused.exception(0), Busy) and not any(ticket.done() for ticket in waiting)
    visitor = queue.acquire("visitor")
    assert isinstance(waiting[-1].exception(0), Busy) and not visitor.done()


def test_queries_of_one_caller_are_separated_by_their_size():
    admission = Admission()
    short, longer, heavy, deep = (
        admission.classify("proxy", words, page)
        for words, page in [("otter", 1), ("otter " * 12, 1), ("otter " * 50, 1), ("otter", 5000)]
    )
    assert short[0] is longer[0] and short[1] != longer[1]
    assert heavy[0] is deep[0] is not short[0]
    flows = {admission.classify("proxy", words)[1] for words in ("otter", '"of the"', "a of the to in")}
    assert len(flows) == 3


@given(st.lists(st.one_of(st.sampled_from("abc"), st.integers(0, 9))))
def test_no_slot_is_lost_or_given_twice(steps):
    queue, taken = FairQueue(2, 3), []
    for step in steps:
        if isinstance(step, str):
            taken.append((step, queue.acquire(step)))
        elif taken:
            queue.release(*taken.pop(step % len(taken)))
        running = sum(not ticket or (ticket.done() and not ticket.exception()) for _, ticket in taken)
        waiting = sum(bool(ticket) and not ticket.done() for _, ticket in taken)
        assert running <= 2 and waiting <= 3 and (running == 2 or not waiting)
