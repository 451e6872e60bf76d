"""`tok.tiktoken` against tiktoken, which is given our ranks. The golden suites check those, and run its own tests."""

import pickle

import pytest
import tiktoken as stock
from tiktoken_ext import openai_public

from tok import tiktoken

TEXTS = [
    "",
    "a <|endoftext|> b<|fim_prefix|>",
    "<|endof",
    "x \n\n ",
    "\ud83d\ude42 \ud83d",
    "fanta",
    "日本",
    "1 <2",
]


@pytest.fixture(scope="module")
def both():
    ours = tiktoken.get_encoding("p50k_edit")
    parts = {
        "pat_str": ours._pat_str,
        "mergeable_ranks": ours._mergeable_ranks,
        "special_tokens": ours._special_tokens,
    }
    return stock.Encoding("x", **parts), ours, pickle.loads(pickle.dumps(tiktoken.Encoding("x", **parts)))


def outcome(method, *args, **options):
    try:
        return method(*args, **options)
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        return type(error)


@pytest.mark.parametrize("allowed", ["all", set(), {"<|endoftext|>", "a"}])
@pytest.mark.parametrize("disallowed", ["all", (), {"<|fim_prefix|>"}, ["fan"]])
def test_special_tokens_are_allowed_and_refused_alike(both, texts, allowed, disallowed):
    options = {"allowed_special": allowed, "disallowed_special": disallowed}
    for method, given in [*(("encode", it) for it in [*TEXTS, None]), ("encode_batch", TEXTS + texts[:200])]:
        theirs, *ours = (outcome(getattr(it, method), given, **options) for it in both)
        assert ours == [theirs] * 2, given


def test_the_other_methods_agree(both):
    theirs, ours, _ = both
    for text in TEXTS[:4] + TEXTS[5:]:
        (stable, ways), (our_stable, our_ways) = (
            it.encode_with_unstable(text, allowed_special="all") for it in both[:2]
        )
        assert (our_stable, sorted(our_ways)) == (stable, sorted(ways))
        assert outcome(ours.encode_single_token, text) == outcome(theirs.encode_single_token, text)
    for ids in [[], theirs.encode("日本 🦀é"), [50256, 162], [60000], [-1], "a"]:
        for method in ["decode", "decode_bytes", "decode_with_offsets", "decode_tokens_bytes"]:
            assert outcome(getattr(ours, method), ids) == outcome(getattr(theirs, method), ids), (method, ids)
    assert ours.token_byte_values() == theirs.token_byte_values()
    assert (ours.n_vocab, ours.eot_token) == (theirs.n_vocab, theirs.eot_token)


def test_the_names_patterns_and_special_tokens_are_tiktokens(monkeypatch):
    assert tiktoken.list_encoding_names() == stock.list_encoding_names()
    assert tiktoken.model.MODEL_TO_ENCODING == stock.model.MODEL_TO_ENCODING
    for prefix in stock.model.MODEL_PREFIX_TO_ENCODING:
        assert tiktoken.encoding_name_for_model(prefix + "x") == stock.encoding_name_for_model(prefix + "x")
    for loader in ["load_tiktoken_bpe", "data_gym_to_mergeable_bpe_ranks"]:
        monkeypatch.setattr(openai_public, loader, lambda *_, **__: {})
    for name, make in openai_public.ENCODING_CONSTRUCTORS.items():
        ours = tiktoken.get_encoding(name)
        assert (ours._pat_str, ours._special_tokens) == (make()["pat_str"], make()["special_tokens"])
        assert pickle.loads(pickle.dumps(ours)).encode("hello") == ours.encode("hello")
    assert outcome(tiktoken.get_encoding, "none") is ValueError
    assert outcome(tiktoken.encoding_for_model, "none") is KeyError


def test_a_rank_file_is_read_as_it_was_written(tmp_path):
    ranks, path = {b"a": 0, b"\xff": 1}, tmp_path / "ranks"
    tiktoken.load.dump_tiktoken_bpe(ranks, path)
    assert path.read_text() == "YQ== 0\n/w== 1\n"
    path.write_bytes(b"\xef\xbb\xbfYQ== 0\r\n\r\n/w== 1")
    assert tiktoken.load.load_tiktoken_bpe(path) == ranks
    with pytest.raises(ValueError, match="hash"):
        tiktoken.load.load_tiktoken_bpe(path, "0")
