"""Chat templates and mutators."""

import dataclasses
import itertools
import pickle

import pytest

import tok
from tok.mutators import EpisodeMutator, Example, Pipeline, from_messages, read, to_messages, write

TEMPLATE = (
    "{% for m in messages %}{{ m.role }}:\n{{ m.content }}{{ end }}{% endfor %}"
    "{% if add_generation_prompt %}assistant:\n{% endif %}"
)
MESSAGES = [{"role": "user", "content": "Hi<|endoftext|>"}, {"role": "assistant", "content": "Hello"}]
CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
WITH_TOOLS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "one", "name": "a", "rank": [1, 2]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "42", "tool_call_id": "1"},
    {"role": "assistant", "content": "two", "weight": 0},
    {"role": "user", "content": "three"},
]


@pytest.mark.filterwarnings("ignore:the special token")
def test_chat_masks_the_assistant_and_distrusts_messages(gpt2):
    chat = tok.Chat(gpt2, template=TEMPLATE, variables={"end": "<|endoftext|>"})
    assert chat.render(MESSAGES) == "user:\nHi<|endoftext|><|endoftext|>assistant:\nHello<|endoftext|>"
    encoded = chat.encode(MESSAGES)
    assert encoded.ids.count(50256) == 2
    assert list(itertools.compress(encoded.ids, encoded.assistant_mask)) == [15496, 50256]
    assert chat.encode({"messages": MESSAGES}) == chat.encode(from_messages(MESSAGES)) == encoded

    batch = chat.encode_batch([MESSAGES, MESSAGES[:1]], pad_id=7, pad_side="left")
    assert batch.input_ids[0].tolist() == encoded.ids and batch.input_ids[1, 0] == 7
    assert batch.assistant_mask.sum(axis=1).tolist() == [2, 0]
    with pytest.raises(tok.Error, match="role"):
        chat.encode([{"content": "whose?"}])


def test_chat_gives_labels_padded_and_packed(gpt2):
    chat = tok.Chat(gpt2.with_roles(eos_token="<|endoftext|>"), template=TEMPLATE, variables={"end": "!"})
    short, long = (
        [{"role": "human", "content": q}, {"role": "gpt", "content": "Hello"}] for q in ("a", "a b c")
    )
    batch = chat.encode_batch([short, long])
    assert list(batch) == ["input_ids", "attention_mask", "labels"]
    assert batch.input_ids[0, -2:].tolist() == [50256] * 2
    assert [gpt2.decode(row[row != -100]).rstrip("!") for row in batch.labels] == ["Hello"] * 2
    assert chat.encode_batch([short, long], max_length=batch.labels.shape[1] - 1).dropped.tolist() == [0, 1]

    lengths = batch.attention_mask.sum(axis=1).tolist()
    packed = chat.pack([short, long], sum(lengths) + 1)
    assert packed.seq_lengths == [lengths[::-1]]
    assert packed.position_ids.tolist() == [[*range(lengths[1]), *range(lengths[0]), 0]]
    assert packed.labels.tolist() == [[*batch.labels[1], *batch.labels[0, :-2], -100]]
    with pytest.raises(tok.Error, match="longer|more than|fit"):
        chat.pack([long], 3)


def test_chat_warns_of_a_split_special_token_unless_it_is_allowed(gpt2):
    model = gpt2.with_added_tokens(["<|order|>"], special=True)
    messages = [{"role": "user", "content": "Tea"}, {"role": "assistant", "content": "<|order|>"}]
    options = {"template": TEMPLATE, "variables": {"end": "<|endoftext|>"}}
    with pytest.warns(UserWarning, match="allowed_special"):
        assert 50257 not in tok.Chat(model, **options).encode(messages).ids
    with pytest.warns(UserWarning, match="2 dialogues"):
        tok.Chat(model, **options).encode_batch([messages] * 2, pad_id=0)
    for allowed in ["all", {"<|order|>"}]:
        chat = pickle.loads(pickle.dumps(tok.Chat(model, allowed_special=allowed, **options)))
        assert 50257 in chat.encode_batch([messages], pad_id=0).labels


def test_chat_continues_the_final_message(gpt2):
    chat = tok.Chat(gpt2, template=TEMPLATE, variables={"end": "!"}, continue_final_message=True)
    assert chat.render(MESSAGES).endswith("assistant:\nHello")


def shout(example, rng):
    return dataclasses.replace(example, text=example.text.upper())


def test_functions_and_names_apply_from_left_to_right():
    episode = [Example("a", ["b"]), Example("c", ["d"])]
    only_long = EpisodeMutator(lambda episode, rng: episode if "\n" in episode[0].text else [])
    assert list(Pipeline(shout, "flatten", only_long).apply([episode])) == [[Example("A\nb\nC", ["d"])]]
    assert episode[0].text == "a"


def test_the_seed_and_the_epoch_decide():
    def number(example, rng):
        example.fields["number"] = rng.random()
        return example

    pipeline, episodes = Pipeline("word_shuffle", number), [[Example("a b c d e f g h")]] * 2
    first, again, later = (list(pipeline.apply(episodes, seed=1, epoch=epoch)) for epoch in [0, 0, 1])
    assert first == again != later and first[0][0].fields != first[1][0].fields


def test_an_endless_source_is_read_lazily():
    endless = ([Example(f"n{number}")] for number in itertools.count())
    assert next(Pipeline(shout).apply(endless)) == [Example("N0")]


def test_what_python_does_not_see_survives_mutators_pickles_and_files(tmp_path):
    episode = from_messages(WITH_TOOLS)
    assert episode[0] == Example("one", ["two"], fields={"name": "a", "rank": [1, 2]}, system="Be brief.")
    write(Pipeline(shout).apply([pickle.loads(pickle.dumps(episode))]), tmp_path / "out.jsonl")
    expected = [{**m, "content": m["content"].upper()} if m["role"] == "user" else m for m in WITH_TOOLS]
    assert [to_messages(found) for found in read(tmp_path / "out.jsonl")] == [expected]


def test_failures_come_out_as_they_went_in(tmp_path):
    episodes = [[Example("a")]]
    with pytest.raises(ZeroDivisionError):
        write(Pipeline(lambda example, rng: 1 / 0, "flatten").apply(episodes), tmp_path / "out.jsonl")
    assert not list(tmp_path.iterdir())
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(Pipeline(lambda example, rng: next(iter([]))).apply(episodes))
    with pytest.raises(TypeError, match="Example, and not NoneType"):
        list(Pipeline(lambda example, rng: None).apply(episodes))
    with pytest.raises(tok.Error, match="did you mean flatten"):
        Pipeline("flaten")
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "missing.jsonl")
    (tmp_path / "bad.jsonl").write_text('{"messages": []}\n{"messages": 5}\n')
    with pytest.raises(tok.Error, match="line 2"):
        list(read(tmp_path / "bad.jsonl"))


def test_columns_of_any_type_give_unpadded_rows(gpt2):
    template = "{{ tools[0].name if tools }}{% for m in messages %}{{ m.content }}<|endoftext|>{% endfor %}"
    chat = tok.Chat(gpt2, template=template)
    messages = [{"role": "user", "content": "Hi", "at": object()}, {"role": "assistant", "content": "Hello"}]
    columns = {
        "messages": [messages] * 2,
        "tools": [None, [{"name": "Hello"}]],
        "output": [b"", b""],
        "x": [..., ...],
    }
    rows = chat.encode_rows(columns)
    assert rows["input_ids"] == [[17250, 50256, 15496, 50256], [15496, 17250, 50256, 15496, 50256]]
    assert rows["labels"] == [[-100, -100, 15496, 50256], [-100, -100, -100, 15496, 50256]]
    assert [row.ids for row in chat.encode_turns(messages * 2)] == [
        rows["input_ids"][0],
        rows["input_ids"][0] * 2,
    ]

    preference = {"prompt": "Hi", "chosen": "Hello", "rejected": "Hi"}
    assert chat.encode_batch([preference, messages], pad_id=0).rows.tolist() == [0, 0, 1]
    with pytest.raises(tok.Error, match="encode_rows"):
        chat.encode(preference)
    with pytest.raises(TypeError, match="bytes"):
        chat.encode([{"role": "user", "content": b"Hi"}])


def test_a_loss_is_an_error_for_ids_and_a_warning_for_text(gpt2):
    template = "{{ messages[0].content }}"
    messages = [{"role": "user", "content": "a"}, {"role": "user", "content": "b"}]
    with pytest.raises(tok.Error, match=r"message 2: .*as_given"):
        tok.Chat(gpt2, template=template).encode(messages)
    with pytest.warns(UserWarning, match="leaves out"):
        assert tok.Chat(gpt2, template=template).render(messages) == "a"
    with pytest.warns(UserWarning, match="leaves out"):
        assert pickle.loads(pickle.dumps(tok.Chat(gpt2, template=template, as_given=True))).encode(
            messages
        ).ids == [64]


def test_packed_rows_are_safe_as_a_data_set():
    packed = tok.pack_rows([[1, 2, 3], [4, 5]], 7, pad_id=0, labels=[[1, -100, 3], [4, 5]])
    assert packed.seq_lengths == [[3, 2]] and packed["seq_lengths"] == [[3, 2, 2]]
    assert packed["labels"].tolist() == [[-100, -100, 3, -100, 5, -100, -100]]
    assert tok.pack_rows([[1, 2]], 3, pad_id=0)["labels"].tolist() == [[-100, 2, -100]]
    with pytest.raises(tok.Error, match="as long as"):
        tok.pack_rows([[1, 2]], 3, pad_id=0, labels=[[1]])
