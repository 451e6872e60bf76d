"""Ids, offsets, batches and training against the library tokenizers, and the errors."""

import numpy as np
import pytest
import tokenizers

import tok


def test_ids_offsets_and_text_are_the_references(bert, reference, texts):
    for text, second in zip(texts[:100], [None, "Ünder 語"] * 50, strict=True):
        ours, theirs = bert.encode_full(text, second), reference.encode(text, second)
        assert ours == tok.Encoding(
            theirs.ids, theirs.tokens, theirs.offsets, theirs.word_ids, theirs.sequence_ids, theirs.type_ids
        )
        assert bert.decode(ours.ids, skip_special_tokens=True) == reference.decode(theirs.ids)
        bare = reference.encode(text, add_special_tokens=False).ids
        assert bert.encode(text, add_special_tokens=False) == bare
        assert bert.count(text) == len(bare) + 2
    assert (bert.vocab_size, bert.token_to_id("[SEP]"), bert.id_to_token(2)) == (150, 3, "[CLS]")


@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_is_one_array(bert, reference, texts, threads):
    # Several rounds, and one text that is itself shared among the threads.
    batch = [*texts, " ".join(texts), ""]
    expected = [encoding.ids for encoding in reference.encode_batch_fast(batch)]
    rows = bert.encode_batch(iter(batch * 3), threads=threads)
    assert (rows.ids.dtype, rows.boundaries.dtype, len(rows)) == (np.uint32, np.int64, 3 * len(batch))
    assert rows.tolist() == expected * 3
    assert rows[-1].tolist() == [2, 3] and np.shares_memory(rows[5], rows.ids)
    assert [row.tolist() for row in rows[1:3]] == expected[1:3]
    assert rows.lengths.tolist() == [len(ids) for ids in expected] * 3
    assert bert.encode(batch[-2]) == expected[-2]
    assert len(bert.encode_batch([])) == 0


@pytest.mark.parametrize("side", ["left", "right"])
def test_padded_pairs_are_the_references(bert, reference, texts, side):
    reference.enable_truncation(45, direction=side)
    reference.enable_padding(direction=side, pad_to_multiple_of=8)
    firsts, seconds = texts[:200], [text[:9] for text in texts[200:400]]
    expected = reference.encode_batch(list(zip(firsts, seconds, strict=True)))
    encoder = tok.BatchEncoder(
        bert, max_length=45, truncate_side=side, pad_side=side, pad_to_multiple=8, type_ids=True
    )
    batch = encoder.encode_batch(firsts, seconds)
    assert (batch.input_ids.dtype, batch.input_ids.shape, batch.position_ids) == (np.int64, (200, 48), None)
    assert batch.input_ids.tolist() == [row.ids for row in expected]
    assert batch.attention_mask.tolist() == [row.attention_mask for row in expected]
    assert batch.type_ids.tolist() == [row.type_ids for row in expected]


def test_batches_fit_and_say_which_text_each_row_is(bert, reference, texts):
    batches = tok.BatchEncoder(bert).batches(texts[:100], max_tokens=1000, group_by_length=True)
    assert sorted(row for batch in batches for row in batch.rows) == list(range(100))
    for batch in batches:
        assert batch.input_ids.size <= 1000
        for row, ids, mask in zip(batch.rows, batch.input_ids, batch.attention_mask, strict=True):
            assert ids[mask == 1].tolist() == reference.encode(texts[row]).ids
    windows = tok.BatchEncoder(bert, max_length=4, stride=0).encode_batch(["1 1 1", "1"])
    assert windows.rows.tolist() == [0, 0, 1]
    assert tok.BatchEncoder(bert).encode_batch([]).input_ids.shape[0] == 0


def test_special_tokens_can_be_plain_text(gpt2):
    assert gpt2.encode("<|endoftext|>") == [50256]
    assert gpt2.encode("<|endoftext|>", split_special_tokens=True) == [27, 91, 437, 1659, 5239, 91, 29]


def test_each_surrogate_becomes_one_replacement_character(gpt2):
    broken, repaired = "a\ud83d\ude42 \udc80 b", "a\ufffd\ufffd \ufffd b"
    assert gpt2.decode(gpt2.encode(broken)) == repaired
    assert gpt2.encode_full(broken).offsets[-1] == (5, 7)
    assert gpt2.encode_batch([broken]).tolist() == [gpt2.encode(repaired)]
    assert tok.WordTokenizer("whitespace").tokenize(broken) == repaired.split()
    chat = tok.Chat(gpt2, template="{{ messages[0].content }}")
    assert chat.render([{"role": "user", "content": broken}]) == repaired
    assert tok.mutators.to_messages([tok.mutators.Example(broken)])[0]["content"] == repaired


def test_streaming_gives_whole_characters(gpt2):
    text = "語 🙂 done"
    ids, stream = gpt2.encode(text), gpt2.decode_stream(gpt2.encode("Say"))
    pieces = [stream.push(id) for id in ids]
    assert "" in pieces and "".join(pieces) + stream.finish() == text
    for dtype in [np.uint16, np.int64]:
        assert gpt2.decode(np.array(ids, dtype)) == text
    with pytest.raises(tok.Error, match="finished"):
        stream.push(0)


def test_chunks_are_slices_in_characters(bert, reference, texts):
    text = " ".join(texts[:20])
    chunks = bert.chunks(text, 40)
    assert "".join(chunk.text for chunk in chunks) == text
    for chunk in chunks + bert.chunks(text, 40, overlap=10):
        assert text[chunk.start : chunk.end] == chunk.text
        assert len(reference.encode(chunk.text)) == chunk.count <= 40


@pytest.mark.parametrize(
    "model", ["bpe", "byte-bpe", "wordpiece", "unigram", "sentencepiece-bpe", "wordlevel"]
)
def test_the_reference_reads_what_was_trained(model, texts, tmp_path):
    size = 150 if model.startswith("word") else 330
    options = {"model": model, "vocab_size": size, "special_tokens": ["<mine>"], "lowercase": True}
    trained = tok.train((text for text in texts), **options)
    assert trained.vocab_size == size and trained.token_to_id("<mine>") is not None
    assert trained.encode("DER") == trained.encode("der")
    assert tok.train([texts[:9], texts[9:]], threads=1, **options).fingerprint == trained.fingerprint
    trained.save(tmp_path / "trained.json")
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "trained.json"))
    assert tok.load(tmp_path / "trained.json").encode(texts[0]) == theirs.encode(texts[0]).ids


def test_word_tokenizers():
    nltk = tok.WordTokenizer(mwe=[["New", "York"]])
    assert nltk.tokenize("Zoë can't see New York.") == ["Zoë", "ca", "n't", "see", "New_York", "."]
    assert nltk.offsets("Zoë can't") == [(0, 3), (4, 6), (6, 9)]
    assert tok.detokenize(["I", "ca", "n't", "."]) == "I can't."
    assert tok.WordTokenizer("regex", pattern=",", gaps=True).tokenize("a,b") == ["a", "b"]
    assert tok.WordTokenizer("tweet", strip_handles=True).tokenize("@you hi :-)") == ["hi", ":-)"]
    assert tok.WordTokenizer("spacy", exceptions=[["gim", "me"]]).tokenize("gimme!") == ["gim", "me", "!"]


def failing():
    yield "text"
    raise KeyError("from the iterator")


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda t: tok.load("missing.json"), FileNotFoundError, "missing.json"),
        (lambda t: tok.Tokenizer.from_bytes(b'{"model": 1'), tok.Error, "bytes"),
        (lambda t: t.save("/missing/folder/a.tok"), FileNotFoundError, "a.tok"),
        (lambda t: t.encode(b"bytes"), TypeError, "str"),
        (lambda t: t.encode_batch("one text"), TypeError, "not one str"),
        (lambda t: t.encode_batch(["a", None]), TypeError, "item 1: .* None"),
        (lambda t: t.encode_batch({"text": ["a"]}), TypeError, "pass a field"),
        (lambda t: tok.train({"text": text} for text in "ab"), TypeError, "item 0: .*pass a field"),
        (lambda t: tok.train(["a", None]), TypeError, "item 1: .* None"),
        (lambda t: tok.BatchEncoder(t, pad_id=0).encode_words(["a b"]), TypeError, "item 0: .*one str"),
        (lambda t: t.with_added_tokens("<one>"), TypeError, "one str"),
        (lambda t: t.with_added_tokens([""]), tok.Error, "empty"),
        (lambda t: t.decode(b"Hello"), TypeError, "bytes"),
        (lambda t: t.decode(np.zeros((1, 2), int)), TypeError, "decode_batch"),
        (lambda t: t.decode(np.zeros(2)), TypeError, "float"),
        (lambda t: t.decode(np.array([15496, -100])), tok.Error, "-100, at position 1"),
        (lambda t: t.decode_batch([[1], [2**32]]), tok.Error, "item 1: the id 4294967296"),
        (lambda t: t.decode_stream().push(-100), tok.Error, "-100"),
        (lambda t: t.decode_stream(stop=""), tok.Error, "empty"),
        (lambda t: t.encode_batch(["a"], threads=0), ValueError, "zero"),
        (lambda t: t.decode([1, 99999]), tok.Error, "99999"),
        (lambda t: t.decode([-100]), OverflowError, None),
        (lambda t: t.chunks("text", 0), tok.Error, "no room"),
        (lambda t: tok.BatchEncoder(t), tok.Error, "pad id"),
        (lambda t: tok.BatchEncoder(t, pad_id=0, pad_side="up"), ValueError, "left, right"),
        (lambda t: tok.BatchEncoder(t, pad_id=0).encode_batch(["a"], []), tok.Error, "0 seconds"),
        (lambda t: tok.BatchEncoder(t, pad_id=0, pad_to=2**62).encode_batch(["a"]), tok.Error, None),
        (lambda t: tok.BatchEncoder(t, pad_id=0).batches(["a"], batch_size=0), tok.Error, None),
        (lambda t: tok.train(["a"], vocab_size=5000), tok.Error, "5000"),
        (lambda t: tok.train(failing()), KeyError, "from the iterator"),
        (lambda t: tok.WordTokenizer("regex", pattern="("), tok.Error, None),
        (lambda t: tok.WordTokenizer("nltk", lowercase=True), tok.Error, "tweet"),
        (lambda t: tok.Chat(t), tok.Error, "template"),
    ],
)
def test_errors_are_ordinary_exceptions(gpt2, call, error, message):
    with pytest.raises(error, match=message):
        call(gpt2)


def test_each_part_of_a_table_can_have_its_header(gpt2):
    header, rows = "|thé|price|\n|-|-|\n", "|green|4|\n" * 12
    chunks = gpt2.chunks(header + rows, 40, structure="markdown", table_headers=True)
    assert len(chunks) > 1
    assert [it.text for it in chunks[1:]] == [
        header + (header + rows)[it.start : it.end] for it in chunks[1:]
    ]


def test_chunks_follow_the_structure_of_their_source(gpt2):
    chunks = gpt2.chunks("# Tea\n\nGreen é.\n\n## Black\n\nStrong.", 9, structure="auto", source="a.md")
    assert [(it.start, it.headings, it.source) for it in chunks] == [
        (0, ("Tea",), "a.md"),
        (17, ("Tea", "Black"), "a.md"),
    ]
    with pytest.raises(tok.Error, match="source"):
        gpt2.chunks("a", 9, structure="auto")
    assert tok.WordTokenizer("punkt").offsets("Dr. É came. He left.") == [(0, 11), (12, 20)]
