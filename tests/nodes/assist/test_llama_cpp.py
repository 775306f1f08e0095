"""AI answers from a real llama.cpp server, with a model of a few kilobytes that always writes the same reply."""

import itertools
import os
import shutil
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.processes import free_port, until
from tests.site import html
from tests.tornado_web.clients import listening

SERVER = shutil.which(os.environ.get("GOOGOL_TEST_LLAMA_SERVER", "llama-server"))
KEY = "sk-llama-secret"
CONTEXT_TOKENS = 2048
# The prompt ends in a colon. The last token of the reply but one is half of "é", as a real model's may be.
REPLY = [":", "<think>", "Hmm", "</think>", "▁Otters", "▁eat", "▁fish", "▁[1]", "▁caf", "<0xC3>", "<0xA9>", "</s>"]
TEMPLATE = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}assistant:"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not SERVER, reason="llama-server is not installed")]


def write_model(file):
    """A Llama whose one layer adds nothing, so that its output matrix alone maps each token of REPLY to the next."""
    import gguf
    import numpy as np

    special = ["<unk>", "<s>", "</s>"]
    tokens = list(dict.fromkeys([*special, *(f"<0x{byte:02X}>" for byte in range(256)), *REPLY]))
    kinds = [gguf.TokenType.UNKNOWN] + [gguf.TokenType.CONTROL] * 2 + [gguf.TokenType.BYTE] * 256
    width = 32
    embedding, output = np.zeros((2, len(tokens), width), np.float32)
    for dimension, (token, following) in enumerate(itertools.pairwise(REPLY)):
        embedding[tokens.index(token), dimension] = 1
        output[tokens.index(following), dimension] = 20

    model = gguf.GGUFWriter(file, "llama")
    model.add_context_length(CONTEXT_TOKENS)
    model.add_embedding_length(width)
    model.add_feed_forward_length(width)
    model.add_block_count(1)
    model.add_head_count(1)
    model.add_layer_norm_rms_eps(1e-5)
    model.add_tokenizer_model("llama")
    model.add_token_list(tokens)
    model.add_token_scores([0.0] * len(tokens))
    model.add_token_types(kinds + [gguf.TokenType.NORMAL] * (len(tokens) - len(kinds)))
    model.add_chat_template(TEMPLATE)
    model.add_tensor("token_embd.weight", embedding)
    model.add_tensor("output.weight", output)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        model.add_tensor(f"{name}.weight", np.ones(width, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        model.add_tensor(f"blk.0.{name}.weight", np.zeros((width, width), np.float32))
    model.write_header_to_file()
    model.write_kv_data_to_file()
    model.write_tensors_to_file()
    model.close()


@pytest.fixture(scope="module")
def ask(up, tmp_path_factory):
    """Runs `googol ask` against the server."""
    file, port = tmp_path_factory.mktemp("llama") / "tiny.gguf", free_port()
    write_model(file)
    command = [SERVER, "-m", file, "--port", port, "--api-key", KEY, "-c", CONTEXT_TOKENS, "-np", 1, "-t", 1]
    settings = {"GOOGOL_AI_URL": f"http://127.0.0.1:{port}/v1", "GOOGOL_AI_MODEL": "tiny", "GOOGOL_AI_KEY": KEY}

    def loaded():
        with suppress(httpx.HTTPError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with listening(command, port, stdout=subprocess.DEVNULL):
        until(loaded, "the model to load")
        yield lambda question, **changes: up.run("ask", question, env=settings | changes)


def test_the_answer_streams_without_its_thinking_and_lists_its_source(ask, up, serve):
    site = serve({"/": html("Otters", "An otter eats fish.")})
    up.crawl(site.url())
    done = ask("what does an otter eat?")
    assert done.stdout == f"Otters eat fish [1] café\n\nSources\n[1] Otters  {site.url()}\n", done.stderr
    assert "refused the key" in ask("otter", GOOGOL_AI_KEY="wrong").stderr


def test_passages_that_do_not_fit_the_model_give_the_servers_reason(ask, up, serve):
    pages = {f"/{number}": html(f"Seal {number}", f"The seal{number} is a seal. " * 100) for number in range(5)}
    up.crawl(serve(pages | {"/": html("Home", "Index.", pages)}).url())
    done = ask("seal")
    assert done.returncode == 2 and "context size" in done.stderr
