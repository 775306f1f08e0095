"""The embedder: a child process of the gateway that runs the sentence-embedding model, once for the whole cluster."""

import os

# Both libraries report to their makers unless these are set before they are imported.
os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
