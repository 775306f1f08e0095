"""Pages for a local Site that follow the documented chat and Hacker News APIs."""

import json
import select
from contextlib import suppress

from tests.site import Reply


def delta(content=None, finish=None, **others):
    return {"choices": [{"index": 0, "delta": {"content": content, **others}, "finish_reason": finish}]}


def event(data):
    return f"data: {data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)}\n\n".encode()


def think_until_closed(closed):
    """A step of a script: a model that never gets to its answer."""

    def step(handler):
        with suppress(OSError):
            while not select.select([handler.connection], [], [], 0.05)[0]:
                handler.wfile.write(event(delta(reasoning="hmm")))
        closed.set()

    return step


def json_reply(document, status=200):
    return Reply(json.dumps(document), status, type="application/json")


class Chat:
    """Answers with `script`: a Reply, or a list of bytes to send and functions to call with the handler in between."""

    def __init__(self, script=()):
        self.script = script
        self.bodies = []

    def say(self, *pieces):
        self.script = [*(event(delta(piece)) for piece in pieces), event(delta(finish="stop")), event("[DONE]")]
        return self

    def __call__(self, handler):
        self.bodies.append(json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))))
        if isinstance(self.script, Reply):
            return self.script
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.end_headers()
        for step in self.script:
            if callable(step):
                step(handler)
            else:
                handler.wfile.write(step)
        return None


def hacker_news(items):
    """`items` maps each top story's id to its fields, to None, or to a Reply."""
    pages = {"/v0/topstories.json": json_reply(list(items))}
    for story, item in items.items():
        fields = {"id": story, "type": "story", "by": "someone"} | item if isinstance(item, dict) else None
        pages[f"/v0/item/{story}.json"] = item if isinstance(item, Reply) else json_reply(fields)
    return pages
