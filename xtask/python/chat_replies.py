"""Replies and rollouts over a folder of chat templates, against transformers' rendering and its response parser.

Usage: chat_replies.py FOLDER [NAME]
Prints a JSON object. Each template is tried with tokens for its tags, with none, and with its tags respelled.
"""

import json
import os
import random
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

import tok

Message = dict[str, Any]
TAG = re.compile(r"<[^<>\s'\"\\{}+~=()]+>|\[/?[A-Z_]+\]|\[e~\[|\]~!?b\[?\]?|⟪q\d+⟫")
PROPERTIES: dict[str, Any] = {
    "city": {"type": "string"},
    "code": {"type": "string"},
    "days": {"type": "integer"},
    "ratio": {"type": "number"},
    "exact": {"type": "boolean"},
    "stops": {"type": "array", "items": {"type": "string"}},
    "filter": {"type": "object", "additionalProperties": {"type": "string"}},
}
PARAMETERS = {
    "type": "object",
    "properties": {key: {**schema, "description": "Any."} for key, schema in PROPERTIES.items()},
    "required": [],
}
TOOLS = [
    {"type": "function", "function": {"name": name, "description": "Does it.", "parameters": PARAMETERS}}
    for name in ["get_weather", "web-search2"]
]
WORDS = [
    "tea",
    "é",
    "日本語",
    "🦀",
    "it's",
    '"so"',
    "a\\b",
    "1 < 2",
    "{x}",
    "one\ntwo",
    "f(x=1)",
    "[a], b",
    "&",
]
QUESTION: Message = {"role": "user", "content": "What now?"}
MODES: list[dict[str, Any]] = [{}, {"enable_thinking": True, "thinking": True}, {"enable_thinking": False}]


def words(rng: random.Random, first: str) -> str:
    return " ".join([first, *rng.choices(WORDS, k=rng.randrange(4)), "end"])


def answer(rng: random.Random, has_reasoning: bool, has_content: bool, calls: int) -> Message:
    def call(at: int) -> Message:
        values = {
            "city": words(rng, "Oslo"),
            "code": rng.choice(["007", "true", "12", "[1]"]),
            "days": rng.randrange(-9, 99),
            "ratio": rng.choice([0.25, -1.5]),
            "exact": rng.random() < 0.5,
            "stops": [words(rng, "Rome"), "b"],
            "filter": {"near": words(rng, "Bern"), "deep": {"n": [1, 2]}},
        }
        arguments = {key: values[key] for key in rng.sample(sorted(values), rng.choice([0, 1, 2, 4, 7]))}
        function = {"name": ["get_weather", "web-search2"][at % 2], "arguments": arguments}
        return {"id": f"call{rng.randrange(10**5):05}", "type": "function", "function": function}

    message: Message = {"role": "assistant", "content": words(rng, "Said") if has_content else ""}
    if has_reasoning:
        message |= dict.fromkeys(["reasoning_content", "thinking", "reasoning"], words(rng, "Thought"))
    if calls:
        message["tool_calls"] = [call(at) for at in range(calls)]
    return message


def result_of(call: Message) -> Message:
    return {
        "role": "tool",
        "content": "Sunny, é",
        "tool_call_id": call["id"],
        "name": call["function"]["name"],
    }


def essence(message: Message) -> tuple[str, str, list[tuple[str, Any]]]:
    calls = [(it["function"]["name"], it["function"]["arguments"]) for it in message.get("tool_calls") or []]
    reasoning = message.get("reasoning_content") or message.get("thinking") or ""
    return reasoning, message.get("content") or "", calls


def streamed(chat: tok.Chat, reply: list[int], prompt: list[int]) -> Message:
    parser = chat.parser(prompt=prompt, tools=TOOLS)
    message: Message = {}
    for delta in [*(delta for id in reply for delta in parser.push(id)), *parser.finish()]:
        for key, value in delta.items():
            message[key] = message[key] + value if key in message else value
    return message


@dataclass
class Model:
    """A template with a vocabulary of bytes, a few merges and some tags, in transformers and in tok."""

    theirs: PreTrainedTokenizerFast
    ours: tok.Chat
    wants_strings: bool = False

    @staticmethod
    def of(source: str, tags: list[str], response_template: Any = None) -> "Model":
        merges = [
            ("Ċ", "Ċ"),
            ("<", "/"),
            (">", "Ċ"),
            ("e", "n"),
            ("en", "d"),
            ('"', "}"),
            ("Ġ", "<"),
            ("t", "h"),
        ]
        tokens = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *(a + b for a, b in merges)]
        backend = Tokenizer(models.BPE({token: id for id, token in enumerate(tokens)}, merges))
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        backend.decoder = decoders.ByteLevel()
        backend.add_tokens([AddedToken(tag, normalized=False) for tag in tags])
        theirs = PreTrainedTokenizerFast(tokenizer_object=backend, bos_token="<s>", eos_token="</s>")
        theirs.chat_template, theirs.response_template = source, response_template
        with tempfile.TemporaryDirectory() as folder:
            theirs.save_pretrained(folder)
            model = Model(theirs, tok.Chat(tok.load(folder)))
        sample = [QUESTION, answer(random.Random(0), True, False, 0)]
        function = {"name": "get_weather", "arguments": {"city": "x"}}
        sample[1]["tool_calls"] = [{"id": "call00000", "type": "function", "function": function}]
        text = model.render(sample)
        model.wants_strings = text is None or "{'city': 'x'}" in text
        return model

    def render(self, messages: list[Message], **options: Any) -> str | None:
        messages = json.loads(json.dumps(messages))
        for call in (call for it in messages for call in it.get("tool_calls", []) if self.wants_strings):
            call["function"]["arguments"] = json.dumps(call["function"]["arguments"], ensure_ascii=False)
        try:
            return str(self.theirs.apply_chat_template(messages, tools=TOOLS, tokenize=False, **options))
        except Exception:  # noqa: BLE001
            return None

    def encode(self, text: str) -> list[int]:
        return list(self.theirs.encode(text, add_special_tokens=False))

    def turn(self, history: list[Message], message: Message, mode: dict[str, Any]) -> tuple[str, str] | None:
        """The prompt, and what a model generates for the message. Where the template's prompt has something that the
        finished turn lacks, such as `<think>`, there is no such reply."""
        prompt = self.render(history, add_generation_prompt=True, **mode)
        whole = self.render([*history, message], **mode)
        if prompt is None or whole is None or not whole.startswith(prompt):
            return None
        # Some templates end every text with a generation prompt, after the tag that ends a turn.
        ending = os.path.commonprefix([prompt[::-1], whole[::-1]])[::-1]
        if len(tags := list(TAG.finditer(ending))) > 2 and prompt == self.render(history, **mode):
            whole = whole.removesuffix(ending[tags[0].end() :])
        return prompt, whole[len(prompt) :].rstrip()

    def reply(self, history: list[Message], message: Message) -> str:
        """The same in the usual mode, or else the turn's text from where it parts from the prompt."""
        if turn := self.turn(history, message, {}):
            return turn[1]
        whole = self.render([*history, message]) or ""
        shared = len(os.path.commonprefix([whole, self.render(history, add_generation_prompt=True) or ""]))
        cut_tag = [tag.start() for tag in TAG.finditer(whole) if tag.start() < shared < tag.end()]
        return whole[min([shared, *cut_tag]) :].rstrip()


def cases(model: Model) -> Iterator[tuple[list[int], list[int], tuple[str, str, list[tuple[str, Any]]]]]:
    """Prompts and replies, with those parts of each message that the template wrote."""
    rng = random.Random(1)
    calling = answer(rng, True, False, 1)
    for at in range(36):
        message = answer(rng, has_reasoning=at % 2 == 0, has_content=at % 3 == 0 or at % 4 < 2, calls=at % 3)
        history = [QUESTION, calling, result_of(calling["tool_calls"][0])] if at >= 24 else [QUESTION]
        for turn in filter(None, (model.turn(history, message, mode) for mode in MODES)):
            prompt, reply = turn
            reasoning, content, calls = essence(message)
            calls = [call for call in calls if call[0] in reply]
            expected = (reasoning if "Thought" in reply else "", content if "Said" in reply else "", calls)
            yield model.encode(prompt), model.encode(reply), expected
            break


def check_replies(model: Model) -> str | None:
    """`None` if the template writes neither calls nor reasoning, and else a fault or an empty string."""
    found = list(cases(model))
    if not any(reasoning or calls for _, _, (reasoning, _, calls) in found):
        return None
    for prompt, reply, expected in found:
        try:
            whole = model.ours.parse(reply, prompt=prompt, tools=TOOLS)
        except tok.Error as error:
            return f"refused: {error}"
        # gpt-oss writes the words beside a call just as it writes reasoning.
        as_reasoning = (expected[1], "", expected[2]) if expected[2] and not expected[0] else expected
        pieces = streamed(model.ours, reply, prompt)
        if essence(whole) not in (expected, as_reasoning) or set(whole.get("problems", [])) - {"cut_off"}:
            return f"{model.theirs.decode(reply)!r} gives {whole}"
        if any(pieces.get(key) != (value or None) for key, value in whole.items() if key != "role"):
            return f"{model.theirs.decode(reply)!r} streams as {pieces}, and gives {whole}"
    return ""


def check_export(model: Model) -> str | None:
    if (template := model.ours.response_template) is None:
        return None
    for prompt, reply, _ in list(cases(model))[:12]:
        ours = essence(model.ours.parse(reply, prompt=prompt, tools=TOOLS))
        try:
            theirs = model.theirs.parse_response(reply, template, prefix=prompt, tools=TOOLS)
        except (ValueError, KeyError) as error:
            return f"transformers fails on {model.theirs.decode(reply)!r}: {error}"
        if essence(theirs) != ours:
            return f"transformers reads {model.theirs.decode(reply)!r} as {theirs}"
    return ""


def check_rollout(model: Model) -> str | None:
    """Three calls with their results, an answer and a further question. `None` if the template has no results."""
    rng, messages = (
        random.Random(2),
        [{"role": "system", "content": "Use get_weather and web-search2."}, QUESTION],
    )
    steps = []
    for calls in [1, 1, 0, 1, 0]:
        reply = answer(rng, has_reasoning=False, has_content=calls == 0, calls=calls)
        steps.append((reply, [result_of(call) for call in reply.get("tool_calls", [])] or [QUESTION]))
    if model.render([*messages, steps[0][0], *steps[0][1]]) is None:
        for reply, _ in steps:
            reply["reasoning_content"] = ""
    if "Sunny" not in (model.render([*messages, steps[0][0], *steps[0][1]]) or ""):
        return None
    try:
        rollout = model.ours.rollout({"messages": messages, "tools": TOOLS})
        sampled: list[int] = []
        for reply, further in steps:
            if not model.turn(messages, reply, {}):
                reply |= dict.fromkeys(["reasoning_content", "thinking"], "Thought")
            fresh = model.render([*messages, reply, *further], add_generation_prompt=True) or ""
            text = model.reply(messages, reply)
            before, ids = rollout.ids, model.encode(text)
            # Tokens that a tokenizer would have merged, as a sampler may well give them.
            ids = [part for id in ids for part in split(model, id)]
            rollout.add_reply(ids)
            rollout.add(further)
            sampled += range(len(before), len(before) + len(ids))
            if rollout.ids[: len(before) + len(ids)] != before + ids:
                return "it changes ids"
            if [at for at, on in enumerate(rollout.assistant_mask) if on] != sampled:
                return "the mask isn't the sampled ids"
            seen, bridge = (
                model.theirs.decode(rollout.ids),
                model.theirs.decode(rollout.ids[len(before) + len(ids) :]),
            )
            if without_digits(seen) != without_digits(fresh) and not rollout.rewritten:
                return f"it has {seen[-300:]!r}, and a fresh rendering {fresh[-300:]!r}"
            if seen == fresh and rollout.rewritten and len(messages) == 2:
                return "it says that an equal history is rewritten"
            if not fresh.endswith(bridge) or further[0]["content"][:4] not in bridge:
                return f"after {text[-60:]!r} it adds {bridge!r}, and a fresh rendering ends with {fresh[-300:]!r}"
            messages += [reply, *further]
    except tok.Error as error:
        return f"refused: {error}"
    return ""


def without_digits(text: str) -> str:
    """The clock goes on between two renderings."""
    return re.sub(r"\d\d:\d\d(:\d\d)?", "", text)


def split(model: Model, id: int) -> list[int]:
    token = model.theirs.convert_ids_to_tokens(id)
    return list(model.theirs.convert_tokens_to_ids(list(token))) if token == "end" else [id]


def tags_of(source: str) -> list[str]:
    model, rng = Model.of(source, []), random.Random(0)
    texts = [model.render([QUESTION], add_generation_prompt=True, **mode) for mode in MODES]
    for calls in range(3):
        reply = answer(rng, True, calls == 0, calls)
        further = [result_of(call) for call in reply.get("tool_calls", [])] or [QUESTION]
        texts += [model.render([QUESTION, reply]), model.render([QUESTION, reply, *further])]
    tags = {tag for text in texts for tag in TAG.findall(text or "")}
    return sorted(tag for tag in tags if tag in source and tag.strip("</>") not in PROPERTIES)


def respelled(source: str, tags: list[str]) -> tuple[str, list[str]]:
    """Each tag as a number in other brackets, which says nothing of its use or of its partner."""
    names = {tag: f"⟪q{at}⟫" for at, tag in enumerate(tags) if tag not in ("<s>", "</s>")}
    return TAG.sub(lambda tag: names.get(tag[0], tag[0]), source), list(names.values())


def main() -> None:
    warnings.simplefilter("ignore")
    report: dict[str, dict[str, str]] = {}
    for path in sorted(Path(sys.argv[1]).glob(f"*{''.join(sys.argv[2:])}*.jinja".replace("**", "*"))):
        source = path.read_text()
        tags = tags_of(source)
        model = Model.of(source, tags)
        outcomes = {"tokens": check_replies(model), "rollout": check_rollout(model)}
        if outcomes["tokens"] is not None:
            outcomes["text"] = check_replies(Model.of(source, []))
            outcomes["respelled"] = check_replies(Model.of(*respelled(source, tags)))
        if outcomes["tokens"] == "":
            outcomes["export"] = check_export(model)
        for check, outcome in outcomes.items():
            if outcome is not None:
                report.setdefault(check, {})[path.stem] = outcome
    print(json.dumps(report))


if __name__ == "__main__":
    main()
