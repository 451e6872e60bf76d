"""Added tokens, roles and the prefix space, against the library tokenizers."""

import pickle

import pytest
import tokenizers

import tok

PROBES = ["to kenize COVID-19,Der  Der ra un st", "Ünder  <e>  a<e>b 語語 New York", "ken_ize ken ize", ""]


@pytest.mark.parametrize(
    "options",
    [{}, {"special": True}, {"normalized": False}, {"lstrip": True, "rstrip": True}, {"single_word": True}],
)
@pytest.mark.parametrize("tokens", [["ken", "Ünder"], ["covid-19", "<e>", "to", "<e>"], ["New York", "語語"]])
def test_added_tokens_are_the_references(bert, reference, texts, tokens, options):
    ours = bert.with_added_tokens(tokens, **options)
    added = [tokenizers.AddedToken(token, **options) for token in tokens]
    reference.add_tokens(added)
    assert bert.with_added_tokens(added).fingerprint == ours.fingerprint
    assert (ours.vocab(), bert.vocab_size) == (reference.get_vocab(), 150)
    for text in [*PROBES, *texts[:50], *PROBES]:
        expected = reference.encode(text)
        assert ours.encode(text) == pickle.loads(pickle.dumps(ours)).encode(text) == expected.ids
        assert ours.encode_full(text).offsets == expected.offsets


def test_new_ids_come_after_the_holes_of_a_rank_file():
    assert tok.load("p50k_base").with_added_tokens(["<new>"]).encode("<new>") == [50281]


def test_roles(bert, gpt2):
    assert (gpt2.bos_id, gpt2.eos_id, gpt2.pad_id, gpt2.max_length) == (None, 50256, None, None)
    assert bert.special_tokens == {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3}
    assert (bert.pad_id, bert.roles["cls_token"]) == (0, "[CLS]")
    padded = gpt2.with_roles(pad_token="<pad>", bos_token="<|endoftext|>")
    assert (padded.pad_id, padded.bos_id, padded.vocab_size) == (50257, 50256, 50258)
    assert tok.BatchEncoder(padded).encode_batch(["", "Hello"]).input_ids.tolist() == [[50257], [15496]]
    with pytest.raises(tok.Error, match="pad_token"):
        gpt2.with_roles(pad="<pad>")


@pytest.mark.parametrize("model", ["byte-bpe", "unigram", "sentencepiece-bpe", "ranks", "model file"])
def test_a_prefix_space_is_a_space_in_the_text(gpt2, texts, model):
    options = {"sentencepiece": True} if model == "model file" else {"model": model}
    own = gpt2 if model == "ranks" else tok.train(texts, vocab_size=330, **options)
    plain, spaced = own.with_prefix_space(False), own.with_prefix_space(False).with_prefix_space()
    for text in ["to ken", "Der, 42."]:
        assert spaced.encode(text) == plain.encode(" " + text) != plain.encode(text)
        assert spaced.with_prefix_space(False).encode(text) == plain.encode(text)


def test_a_pruned_tokenizer_gives_the_references_pieces(bert, reference, texts):
    usage = tok.Usage(bert, iter(texts[:2]))
    expected = [it for text in texts[:2] for it in reference.encode(text, add_special_tokens=False).ids]
    assert (usage.tokens, usage.used) == (len(expected), len(set(expected)))
    assert usage.counts.tolist() == [expected.count(id) for id in range(bert.vocab_size)]
    small = usage.prune()
    old_ids = small.old_ids(bert)
    assert small.vocab_size < bert.vocab_size
    assert [old_ids[id][0] for id in small.encode(texts[0])] == reference.encode(texts[0]).ids


def test_saving_as_a_model_file_names_the_option(texts, tmp_path):
    options = {"model": "unigram", "vocab_size": 320, "user_tokens": ["<x>"]}
    with pytest.raises(tok.Error, match="sentencepiece=True"):
        tok.train(texts, **options).save(tmp_path / "a.model")
    tok.train(texts, sentencepiece=True, **options).save(tmp_path / "a.model")
    assert 3 in tok.load(tmp_path / "a.model").encode("to<x>ken")
