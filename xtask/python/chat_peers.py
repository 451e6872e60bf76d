"""Published response templates against transformers, on TRL's, and rollouts against the renderers package.

Usage: chat_peers.py FOLDER, with llama.cpp's templates
"""

import random
import re
import sys
import warnings
from pathlib import Path
from typing import Any

import renderers
from chat_replies import QUESTION, TAG, TOOLS, Model, answer, cases, essence, result_of, streamed, tags_of
from transformers import PreTrainedTokenizerFast
from trl import chat_template_utils

STEPS = 3
# The package's renderer for each of the collection's templates that it has one for. Those for Kimi K2 and Laguna XS
# are left out, since they write other whitespace and names than these versions of the templates.
RENDERERS = {
    "Qwen-Qwen3-0.6B": "qwen3",
    "Qwen3.5-4B": "qwen3.5",
    "GLM-4.6": "glm-4.5",
    "GLM-4.7-Flash": "glm-5",
    "MiniMax-M2": "minimax-m2",
    "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16": "nemotron-3",
    "meta-llama-Llama-3.2-3B-Instruct": "llama-3",
    "poolside-Laguna-S-2.1": "laguna-s-2.1",
    "google-gemma-4-31B-it": "gemma4",
    "deepseek-ai-DeepSeek-V4-Flash-0731": "deepseek-v4",
    "tencent-Hy3": "hy3",
    "thinkingmachines-Inkling": "inkling",
}


def published() -> dict[int, tuple[str, Any]]:
    """One of TRL's chat templates for each of its response templates."""
    pairs: dict[int, tuple[str, Any]] = {}
    holder: PreTrainedTokenizerFast = Model.of("{{ messages }}", []).theirs
    for name, source in vars(chat_template_utils).items():
        if name.endswith("_chat_template") and isinstance(source, str) and "training" not in name:
            holder.chat_template = source
            try:
                template = chat_template_utils.add_response_schema(holder).response_template
            except ValueError:
                continue
            pairs.setdefault(id(template), (source, template))
    return pairs


def check_published() -> str:
    count = 0
    for source, template in (pairs := published()).values():
        source = source.replace("eos_token", "'<|endoftext|>'") if "endoftext" in str(template) else source
        model = Model.of(source, tags_of(source), template)
        assert model.ours.response_template == template
        replies = [(prompt, reply) for prompt, reply, _ in cases(model)]
        # Each tag spelled out in ordinary tokens, which must stay text.
        spelled = model.theirs.backend_tokenizer.model.tokenize("".join(TAG.findall(source)[:6]))
        prompt = model.encode(model.render([QUESTION], add_generation_prompt=True) or "")
        for ending in ["", "</think>", "</think>So"]:
            replies.append((prompt, [*model.encode("Hm"), *(it.id for it in spelled), *model.encode(ending)]))
        for prompt, reply in replies:
            ours = model.ours.parse(reply, prompt=prompt, tools=TOOLS)
            assert essence(streamed(model.ours, reply, prompt)) == essence(ours)
            try:
                theirs = model.theirs.parse_response(reply, prefix=prompt, tools=TOOLS)
            except ValueError:
                continue
            # transformers takes a tool's result for a part of the reply where no anchor follows it, and it drops a reply
            # that is cut off outside any field.
            if "Sunny" not in str(theirs) and (len(theirs) > 1 or "problems" not in ours):
                assert essence(ours) == essence(theirs), (model.theirs.decode(reply), ours, theirs)
                count += 1
    return f"{count} replies are transformers' by {len(pairs)} of TRL's response templates"


def with_renderer(source: str, name: str) -> tuple[Model, Any]:
    """The template with a vocabulary that also has each token that the renderer asks for."""
    tags = tags_of(source)
    while True:
        model = Model.of(source, tags)
        try:
            return model, renderers.create_renderer(model.theirs, renderers.config_from_name(name))
        except (AssertionError, ValueError) as error:
            missing = re.findall(r"token (?:for )?'(.+?)'", str(error))
            if not missing or missing[0] in tags:
                raise
            tags.append(missing[0])


def check_renderers(folder: Path) -> str:
    for template, name in RENDERERS.items():
        model, theirs = with_renderer((folder / f"{template}.jinja").read_text(), name)
        rng, messages = random.Random(3), [QUESTION]
        rollout = model.ours.rollout({"messages": messages, "tools": TOOLS})
        for _ in range(STEPS):
            reply = answer(rng, has_reasoning=True, has_content=False, calls=1)
            result = result_of(reply["tool_calls"][0])
            # GLM ends a turn by starting the next.
            text = model.reply(messages, reply) + ("<|observation|>" if name.startswith("glm") else "")
            prompt, ids = rollout.ids, model.encode(text)
            rollout.add_reply(ids)
            rollout.add([result])
            messages += [reply, result]
            expected = theirs.bridge_to_next_turn(prompt, ids, [result], tools=TOOLS).token_ids
            assert rollout.ids == expected, (template, model.theirs.decode(expected[len(prompt) :]))
    return f"{STEPS} steps on each of {len(RENDERERS)} models are those of renderers"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(check_published())
    print(check_renderers(Path(sys.argv[1])))
