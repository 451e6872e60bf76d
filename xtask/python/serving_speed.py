"""Times what a chat server calls, on one thread, and prints the rows of a table.

Usage: serving_speed.py MODEL_FOLDER TEXT_FILE. The model is Qwen3.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerFast

import tok

ROUNDS = 15
Request = dict[str, Any]


def race(*calls: Callable[[], object], repeats: int = 1) -> list[float]:
    """Each call's least microseconds, in turns."""
    times = [float("inf")] * len(calls)
    for _ in range(ROUNDS):
        for at, call in enumerate(calls):
            start = time.process_time()
            for _ in range(repeats):
                call()
            times[at] = min(times[at], (time.process_time() - start) * 1e6 / repeats)
    return times


def tools(words: list[str]) -> list[Request]:
    def described(at: int, **keys: Any) -> Request:
        return {**keys, "description": " ".join(words[at * 20 : at * 20 + 20])}

    properties = {f"key_{at}": described(at, type="string") for at in range(4)}
    parameters = {"type": "object", "properties": properties, "required": ["key_0"]}
    return [
        {"type": "function", "function": described(at, name=f"tool_{at}", parameters=parameters)}
        for at in range(20)
    ]


def long_request(text: str) -> Request:
    """An agent's 200 KB: 25 turns, each with a call, its result and an answer."""
    pieces = (text[start : start + 2400] for start in range(0, len(text), 2400))
    messages: list[Request] = [{"role": "system", "content": next(pieces)}]
    for turn in range(25):
        function = {"name": "tool_1", "arguments": json.dumps({"key_0": next(pieces)[:80]})}
        messages += [
            {"role": "user", "content": next(pieces)},
            {"role": "assistant", "content": None, "tool_calls": [{"id": f"c{turn}", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{turn}", "content": next(pieces)},
            {"role": "assistant", "content": next(pieces)},
        ]
    messages.append({"role": "user", "content": "Go on."})
    return {"model": "any", "messages": messages, "tools": tools(text.split()), "temperature": 0.7}


def row(work: str, ours: float, beside: str, theirs: float) -> None:
    print(f"| {work} | {ours:,.2f} | {beside} | {theirs:,.2f} |")


def main() -> None:
    warnings.simplefilter("ignore")
    folder, text = sys.argv[1], Path(sys.argv[2]).read_text()
    tokenizer, reference = tok.load(folder), PreTrainedTokenizerFast.from_pretrained(folder)
    chat, prompting = tok.Chat(tokenizer), tok.Chat(tokenizer, generation_prompt=True)

    request = long_request(text[:300_000])
    rendered, prompt = prompting.render(request), chat.prompt(request)
    assert prompt == tokenizer.encode(rendered)
    ours, theirs = race(lambda: chat.prompt(request), lambda: tokenizer.encode(rendered), repeats=5)
    row(f"`prompt`: {len(rendered.encode()) // 1000} KB with 20 tools", ours, "`encode` of its text", theirs)

    short = {
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": text[:120]}]
    }

    def stock() -> Any:
        return reference.apply_chat_template(short["messages"], add_generation_prompt=True)["input_ids"]

    assert chat.prompt(short) == stock()
    ours, theirs = race(lambda: chat.prompt(short), stock, repeats=100)
    row("`prompt`: two short messages", ours, "`apply_chat_template`", theirs)

    call = json.dumps({"name": "tool_1", "arguments": {"key_0": text[:400]}})
    said = (
        f"<think>\n{text[:6000]}\n</think>\n\n{text[6000:9000]}\n<tool_call>\n{call}\n</tool_call><|im_end|>"
    )
    reply, begun, template = tokenizer.encode(said), chat.prompt(short), chat.response_template

    def push_all() -> None:
        parser = chat.parser(prompt=begun, tools=request["tools"])
        for id in reply:
            parser.push(id)

    def feed_all() -> None:
        parser = reference.get_response_parser(template, prefix=begun, token_ids=True)
        for id in reply:
            parser.feed([id])

    ours, theirs = race(push_all, feed_all)
    row("`parser.push`, for each token", ours / len(reply), "transformers' parser", theirs / len(reply))

    def stepper(steps: int) -> Callable[[], None]:
        rollout = chat.rollout({**short, "tools": request["tools"]})
        sampled = tokenizer.encode(f"<think>\nHm.\n</think>\n\n<tool_call>\n{call}\n</tool_call><|im_end|>")

        def step() -> None:
            rollout.add_reply(sampled)
            rollout.add([{"role": "tool", "content": text[:2000]}])

        for _ in range(steps):
            step()
        return step

    ours, theirs = race(stepper(1000), stepper(1))
    row("a rollout's step, after 1,000", ours, "one of its first", theirs)
    ours, theirs = race(
        lambda: tokenizer.decode_stream(prompt), lambda: tokenizer.decode_stream(begun), repeats=20
    )
    row(f"`decode_stream` after {len(prompt):,} ids", ours, f"after {len(begun)}", theirs)


if __name__ == "__main__":
    main()
