"""The plug-ins for vLLM and SGLang, which call every installed one in each of their processes."""

import os


def vllm() -> None:
    patch_if_asked("VLLM")


def sglang() -> None:
    patch_if_asked("SGLANG")


def patch_if_asked(server: str) -> None:
    """For vLLM, that is if `TOK_VLLM=1` is set or `VLLM_PLUGINS` names tok."""
    listed = [name.strip() for name in os.environ.get(f"{server}_PLUGINS", "").split(",")]
    if os.environ.get(f"TOK_{server}") == "1" or "tok" in listed:
        from .transformers import patch

        patch()
