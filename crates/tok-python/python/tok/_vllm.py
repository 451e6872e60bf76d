"""The plug-in for vLLM, which calls every installed one in each of its processes."""

import os


def register() -> None:
    """Patches transformers if `TOK_VLLM=1` is set, or if `VLLM_PLUGINS` names tok."""
    if os.environ.get("TOK_VLLM") == "1" or "tok" in os.environ.get("VLLM_PLUGINS", "").split(","):
        from .transformers import patch

        patch()
