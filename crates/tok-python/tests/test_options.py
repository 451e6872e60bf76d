"""Options mean what they mean to the command, and a complaint names the argument."""

from collections import UserDict
from types import MappingProxyType

import pytest
import tokenizers

import tok
from tok import mutators
from tok.mutators import Example, Pipeline


def test_a_pattern_can_be_a_name(texts, tmp_path):
    tok.train(texts, vocab_size=300, pattern="gpt2").save(tmp_path / "trained.json")
    ours = tokenizers.Tokenizer.from_file(str(tmp_path / "trained.json")).pre_tokenizer
    gpt2 = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    assert ours.pre_tokenize_str("It's 12345 gpt2.") == gpt2.pre_tokenize_str("It's 12345 gpt2.")


def test_unigram_is_the_default_for_sentencepiece(texts):
    options = {"vocab_size": 320, "sentencepiece": True}
    assert tok.train(texts, **options).fingerprint == tok.train(texts, model="unigram", **options).fingerprint


def test_an_option_that_the_model_ignores_gives_a_warning(texts):
    with pytest.warns(UserWarning, match="`byte_fallback` is only for `model` unigram"):
        assert tok.train(texts, vocab_size=300, byte_fallback=False).vocab_size == 300


def test_losing_an_answer_gives_a_warning(gpt2):
    chat = tok.Chat(gpt2, template="{% for m in messages %}{{ m.content }}<|endoftext|>{% endfor %}")
    messages = [{"role": "user", "content": "one two three"}, {"role": "assistant", "content": "four"}]
    with pytest.warns(UserWarning, match="max_length left no token .*dialogues: 1"):
        assert not chat.encode_batch([messages], pad_id=0, max_length=2).assistant_mask.any()


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda: tok.train(["a"], model="unigram"), "vocab_size"),
        (lambda: tok.train(["a"], vocab_size=5000), "allow_smaller"),
        (lambda: tok.train(["a"], criterion="ratio"), "criterion"),
        (lambda: tok.train(["a"], form="nfx"), "form"),
        (lambda: tok.WordTokenizer("regex"), "pattern"),
        (lambda: tok.WordTokenizer("spacy", phone_numbers=False), "phone_numbers"),
        (lambda: tok.Packer(tok.train(["a"], model="wordlevel")), "eos_id"),
    ],
)
def test_an_error_names_the_argument(call, argument):
    with pytest.raises(tok.Error, match=f"`{argument}`") as raised:
        call()
    assert "--" not in str(raised.value)


def test_the_training_flags_are_options(texts):
    marked = tok.train(
        texts, model="bpe", merges=20, word_start="_", default_special_tokens=False, ties="lowest-ids"
    )
    assert marked.encode_full("to").tokens[0].startswith("_") and list(marked.special_tokens) == ["<unk>"]
    suffixed = tok.train(["a b"], model="bpe", merges=0, end_of_word="$", separate_end_of_word=True)
    assert suffixed.encode_full("a").tokens == ["a", "$"]


def test_rows_with_no_index_get_their_own_draws():
    pipeline = Pipeline("sample(0.5)")

    def kept(texts: list[str], **options: int) -> list[int]:
        return [at for at, text in enumerate(texts) if list(pipeline.apply([[Example(text)]], **options))]

    texts = [f"row {number}" for number in range(1000)]
    assert kept(texts, seed=1) == kept(texts, seed=1) != kept(texts, seed=1, epoch=1)
    assert 400 < len(kept(texts, seed=1)) < 600
    assert 400 < len(kept(["the same row"] * 1000)) < 600


def test_an_episode_on_its_own_draws_as_in_its_data_set():
    episodes, pipeline = [[Example("a b c d e f g h")]] * 5, Pipeline("word_shuffle")
    whole = list(pipeline.apply(episodes, seed=1))
    assert [next(pipeline.apply([it], seed=1, index=at)) for at, it in enumerate(episodes)] == whole
    assert len({episode[0].text for episode in whole}) > 1


def test_any_mapping_is_a_dialogue(gpt2):
    row = UserDict(messages=(MappingProxyType({"role": "user", "content": "Hi"}),))
    assert tok.Chat(gpt2, template="{{ messages[0].content }}").render(row) == "Hi"
    assert mutators.from_messages(row)[0].text == "Hi"


def test_reading_and_mixing(tmp_path):
    line = '{"messages": [{"role": "user", "content": "é"}]}\n'
    (tmp_path / "in.jsonl").write_bytes((line + "{\n" + line).encode("latin-1"))
    with pytest.warns(UserWarning, match="skipped"):
        read = list(mutators.read(tmp_path / "in.jsonl", encoding="latin-1", skip_bad_lines=True))
    mixed = mutators.mix([read, [[Example("a")]] * 3], [1, 5])
    assert sorted(episode[0].text for episode in mixed) == ["a", "a", "a", "é", "é"]


def test_a_chat_pads_on_the_models_side(gpt2, tmp_path):
    gpt2.save(tmp_path / "tokenizer.json")
    (tmp_path / "tokenizer_config.json").write_text('{"padding_side": "left"}')
    chat = tok.Chat(tok.load(tmp_path), template="{{ messages[0].content }}")
    dialogues = [[{"role": "user", "content": text}] for text in ["one", "one two"]]
    assert chat.encode_batch(dialogues, pad_id=0).attention_mask.tolist() == [[0, 1], [1, 1]]
    on_the_right = chat.encode_batch(dialogues, pad_id=0, pad_side="right")
    assert on_the_right.attention_mask.tolist() == [[1, 0], [1, 1]]
