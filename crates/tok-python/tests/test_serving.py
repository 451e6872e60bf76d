"""Growing prompts, untrusted text, stop strings, bytes, sampling and normalizers."""

import pickle
import unicodedata

import numpy as np
import pytest

import tok


def test_an_appender_has_the_ids_of_the_whole(bert, reference, texts):
    text, appender = " ".join(texts[:5]), bert.appender()
    for end in range(7, len(text), 7):
        before = appender.ids
        kept = appender.push(text[end - 7 : end])
        assert appender.ids == reference.encode(text[:end], add_special_tokens=False).ids
        assert (
            appender.ids[:kept] == before[:kept]
            and appender.ids[kept : kept + 1] != before[kept:][:1]
            or not before[kept:]
        )
    assert pickle.loads(pickle.dumps(appender)).ids == appender.ids


def test_only_trusted_segments_give_special_tokens(gpt2):
    encoding, segments = gpt2.encode_segments([tok.Trusted("<|endoftext|>"), "<|endoftext|>"])
    assert (encoding.ids, segments) == ([50256, 27, 91, 437, 1659, 5239, 91, 29], [0] + [1] * 7)


def test_the_first_ids(bert, reference, texts):
    reference.enable_truncation(9)
    assert [bert.encode_first(text, 9) for text in texts[:20]] == [
        it.ids for it in reference.encode_batch(texts[:20])
    ]


@pytest.mark.parametrize(
    ("stop", "text", "reached"),
    [("🙂 d", "語 ", "🙂 d"), (["ne", "o"], "語 🙂 d", "o"), (["Say", "ne!"], "語 🙂 done", None)],
)
def test_a_stream_ends_before_a_stop_string(gpt2, stop, text, reached):
    stream = gpt2.decode_stream(gpt2.encode("Say"), stop=stop)
    pieces = [stream.push(id) for id in gpt2.encode("語 🙂 done")]
    assert pickle.loads(pickle.dumps(stream)).stopped_by == reached
    assert ("".join(pieces) + stream.finish(), stream.stopped_by) == (text, reached)


def test_bytes(gpt2, texts):
    fallback = tok.train(texts, model="sentencepiece-bpe", vocab_size=330)
    for tokenizer in [gpt2, fallback]:
        ids = tokenizer.encode("to 🦀")
        assert tokenizer.decode_bytes(ids) == "to 🦀".encode()
        assert tokenizer.decode_bytes(ids[:-1]) == "to 🦀".encode()[:-1]
        assert tokenizer.token_bytes(ids[-1]) == b"\x80"


def test_a_batch_decodes(bert, reference, texts):
    rows = bert.encode_batch(texts)
    assert bert.decode_batch(rows, skip_special_tokens=True) == reference.decode_batch(rows.tolist())
    assert bert.decode_batch(np.array([[2], [3]])) == ["[CLS]", "[SEP]"]


def test_sampling_and_nbest(texts):
    unigram, text = tok.train(texts, model="unigram", vocab_size=330), "tokenize raun Derst"
    draws = [unigram.encode(text, sampling=tok.Sampling(0.1, seed)) for seed in range(20)]
    assert len(set(map(tuple, draws))) > 1 and {unigram.decode(ids) for ids in draws} == {text}
    assert unigram.encode_batch([text], sampling=tok.Sampling(0.1, 3)).tolist() == [draws[3]]
    best, scores = zip(*unigram.nbest(text, 3), strict=True)
    assert best[0] == unigram.encode(text) and list(scores) == sorted(scores, reverse=True) and len(best) == 3


def test_normalizers(bert, reference):
    text = "Ｏlé  ﬁn 語"
    assert tok.Normalizer("nfkd").normalize(text) == unicodedata.normalize("NFKD", text)
    normalizer = pickle.loads(pickle.dumps(tok.Normalizer("nfkc", lowercase=True, collapse_whitespace=True)))
    result, sources = normalizer.normalize_mapped(text)
    assert result == "olé fin 語"
    assert [text[start:end] for start, end in sources[[0, 4, 5, 8]]] == ["Ｏ", "ﬁ", "ﬁ", "語"]
    assert pickle.loads(pickle.dumps(bert.normalizer)).normalize(text) == reference.normalizer.normalize_str(
        text
    )
