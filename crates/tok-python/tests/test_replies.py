"""Requests, replies and rollouts, as Python gives and takes them."""

import datetime
import json
import math
import pickle
from types import MappingProxyType

import numpy as np
import pytest

import tok

TEMPLATE = (
    "{{ strftime_now('%Y') }}{{ tools | tojson if tools }}{% for m in messages %}<turn>{{ m.role }}\n"
    "{% if m.reasoning_content %}<idea>{{ m.reasoning_content }}</idea>{% endif %}{{ m.content }}"
    "{% for call in m.tool_calls %}<use>{{ call.function | tojson }}</use>{% endfor %}<|endoftext|>{% endfor %}"
    "{{ '<turn>assistant\n' if add_generation_prompt }}"
)
TOOLS = [
    {"type": "function", "function": {"name": "f", "parameters": {"properties": {"n": {"type": "integer"}}}}}
]
QUESTION = {"role": "user", "content": "Why é?"}
REPLY = '<idea>Hm 🙂</idea>So<use>{"name": "f", "arguments": {"n": "1"}}</use><|endoftext|>'


@pytest.fixture(scope="module")
def chat(gpt2):
    return tok.Chat(gpt2, template=TEMPLATE)


def test_a_request_gives_one_prompt_however_python_holds_it(gpt2, chat):
    class Model:
        def model_dump(self, **_):
            return QUESTION

    expected = gpt2.encode("2031<turn>user\nWhy é?<|endoftext|><turn>assistant\n")
    request = {"model": "any", "messages": [QUESTION], "seed": 2**70, "now": "2031-01-02"}
    assert chat.prompt(request) == chat.prompt(MappingProxyType(request)) == expected
    assert chat.prompt([QUESTION], now=datetime.date(2031, 1, 2)) == expected
    assert (
        chat.prompt((Model(),), now=datetime.datetime(2031, 12, 31, 23, tzinfo=datetime.timezone.min))
        == expected
    )
    assert chat.count(request) == len(expected)


def test_a_budget(gpt2, chat):
    messages = [QUESTION, {"role": "assistant", "content": "So."}, QUESTION]
    prompt = chat.prompt(messages, max_tokens=chat.count(messages) - 1)
    assert prompt == chat.prompt([QUESTION])
    *dropped, (start, end) = chat.ranges(messages, max_tokens=len(prompt))
    assert (dropped, gpt2.decode(prompt[start:end])) == ([None, None], "<turn>user\nWhy é?<|endoftext|>")
    with pytest.raises(tok.Error, match="the budget is 3"):
        chat.prompt(messages, max_tokens=3)


def test_a_request_that_holds_itself_is_refused(chat):
    request = {"messages": [QUESTION]}
    request["metadata"] = request
    with pytest.raises((ValueError, TypeError), match="(?i)circular"):
        chat.prompt(request)


@pytest.mark.parametrize("openai", [False, True])
def test_deltas_join_to_the_message(gpt2, chat, openai):
    prompt, reply = chat.prompt([QUESTION]), gpt2.encode(REPLY)
    message = chat.parse(np.array(reply), prompt=prompt, tools=TOOLS, openai=openai)
    function = {"name": "f", "arguments": json.dumps({"n": 1}, separators=",:") if openai else {"n": 1}}
    call = {"id": message["tool_calls"][0]["id"], "type": "function", "function": function}
    assert message == {
        "role": "assistant",
        "content": "So",
        "reasoning_content": "Hm 🙂",
        "tool_calls": [call],
    }

    parser = chat.parser(prompt=prompt, tools=TOOLS, openai=openai)
    deltas = [*(delta for id in reply for delta in parser.push(id)), *parser.finish()]
    assert "".join(delta.get("reasoning_content", "") for delta in deltas) == "Hm 🙂"
    assert deltas[-2:] == [{"content": "So"}, {"tool_calls": [{**call, "index": 0} if openai else call]}]
    assert (parser.message, parser.finish_reason) == (message, "tool_calls")


def test_a_response_template_travels(gpt2, chat):
    given = pickle.loads(
        pickle.dumps(tok.Chat(gpt2, template="{{ 1 }}", response_template=chat.response_template))
    )
    assert given.parse(gpt2.encode(REPLY), tools=TOOLS)["tool_calls"][0]["function"]["arguments"] == {"n": 1}


def test_rollouts_pack_with_their_log_probabilities(gpt2, chat):
    rollout, reply = chat.rollout({"messages": [QUESTION], "tools": TOOLS}), gpt2.encode(REPLY)
    message = rollout.add_reply(reply, np.full(len(reply), -0.5))
    shorter = rollout.copy()
    rollout.add([result := {"role": "tool", "content": "1"}])
    rollout.add_reply([13])
    assert len(shorter) < len(rollout) and not rollout.rewritten
    message["tool_calls"][0]["function"]["arguments"] = {"n": "1"}
    fresh = chat.prompt({"messages": [QUESTION, message, result], "tools": TOOLS})
    assert gpt2.decode(rollout.ids) == gpt2.decode(fresh) + "."

    packed = chat.pack([shorter, rollout], 512)
    assert packed.logprobs.shape == packed.input_ids.shape
    for (row, column), one in zip(packed.placements, [shorter, rollout], strict=True):
        cells = row, slice(column, column + len(one))
        assert (packed.labels[cells] != -100).tolist() == one.assistant_mask
        np.testing.assert_array_equal(packed.logprobs[cells], one.logprobs)
    assert math.isnan(rollout.logprobs[-1]) and np.nansum(packed.logprobs) == -len(reply)
    assert chat.encode_rows([shorter], max_length=2, truncate_side="left")["logprobs"] == [[-0.5, -0.5]]


def test_an_id_beyond_the_vocabulary(gpt2):
    ids = [15496, 50300, 995]
    stream = gpt2.decode_stream(skip_unknown_ids=True)
    assert "".join(map(stream.push, ids)) == gpt2.decode(ids, skip_unknown_ids=True) == "Hello world"
    assert gpt2.decode_batch([ids], skip_unknown_ids=True) == ["Hello world"]
    for call in (lambda: gpt2.decode(ids), lambda: gpt2.decode_stream().push(50300)):
        with pytest.raises(tok.Error, match="50300"):
            call()
