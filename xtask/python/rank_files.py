"""Gives tiktoken the pattern and special tokens that a rank file doesn't hold."""

import base64
from typing import Any
from unittest import mock

import tiktoken
from stages import LLAMA3
from tiktoken_ext import openai_public

# ruff: noqa: SIM905 (as list literals, the names would take a line each)
OPENAI = {50256: "r50k_base", 50280: "p50k_base", 100256: "cl100k_base", 199998: "o200k_base"}
# As llama-models 0.3.0 names them.
LLAMA3_SPECIALS = """begin_of_text end_of_text reserved_special_token_0 reserved_special_token_1
finetune_right_pad_id step_id start_header_id end_header_id eom_id eot_id python_tag image""".split()
# What mistral-common 1.13.1 assumes where a file lists none.
TEKKEN_SPECIALS = """<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS]
[/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT]
[/SYSTEM_PROMPT] [TOOL_CONTENT]""".split()


def known(data: bytes) -> tiktoken.Encoding:
    """One of OpenAI's vocabularies or Llama 3's, told by its size."""
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}
    if len(ranks) == 128000:
        names = LLAMA3_SPECIALS + [f"reserved_special_token_{i}" for i in range(2, 246)]
        specials = {f"<|{name}|>": len(ranks) + i for i, name in enumerate(names)}
        return tiktoken.Encoding("llama3", pat_str=LLAMA3, mergeable_ranks=ranks, special_tokens=specials)
    if len(ranks) not in OPENAI:
        raise ValueError(f"no pattern is known for a file of {len(ranks)} ranks")
    # tiktoken's own definition, with this file in place of the download.
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
        return tiktoken.Encoding(**openai_public.ENCODING_CONSTRUCTORS[OPENAI[len(ranks)]]())


def tekken(file: dict[str, Any]) -> tiktoken.Encoding:
    config = file["config"]
    shift = config["default_num_special_tokens"]
    used = file["vocab"][: config["default_vocab_size"] - shift]
    ranks = {base64.b64decode(token["token_bytes"]): token["rank"] + shift for token in used}
    names = [token["token_str"] for token in file.get("special_tokens") or []] or TEKKEN_SPECIALS
    specials = {names[i] if i < len(names) else f"<SPECIAL_{i}>": i for i in range(shift)}
    return tiktoken.Encoding(
        "tekken", pat_str=config["pattern"], mergeable_ranks=ranks, special_tokens=specials
    )
