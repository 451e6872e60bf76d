"""What labelling tokens needs: words, offsets and sequences as arrays, against the library tokenizers."""

import dataclasses
import pickle

import numpy as np
import pytest

import tok


def minus_one(rows):
    return [[-1 if it is None else it for it in row] for row in rows]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("stride", [None, 3])
@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("split", [False, True])
def test_origins_are_the_references(bert, reference, texts, side, stride, pairs, split):
    firsts, seconds = texts[:150], [text[:30] for text in texts[150:300]] if pairs else None
    if split:
        firsts = [["", *text.split(" ")] for text in firsts]
        seconds = seconds and [text.split(" ") for text in seconds]
    reference.enable_truncation(40, stride=stride or 0, direction=side)
    reference.enable_padding(direction=side)
    inputs = list(zip(firsts, seconds, strict=True)) if pairs else firsts
    encodings = reference.encode_batch(inputs, is_pretokenized=split)
    rows = [(at, row) for at, it in enumerate(encodings) for row in [it, *(it.overflowing if stride else [])]]

    wanted = {"offsets": True, "word_ids": True, "sequence_ids": True}
    encoder = tok.BatchEncoder(
        bert, max_length=40, stride=stride, pad_side=side, truncate_side=side, **wanted
    )
    batch = (encoder.encode_words if split else encoder.encode_batch)(firsts, seconds)
    assert batch.rows.tolist() == [at for at, _ in rows]
    assert batch.input_ids.tolist() == [row.ids for _, row in rows]
    assert batch.offsets.tolist() == [[list(span) for span in row.offsets] for _, row in rows]
    assert batch.word_ids.tolist() == minus_one(row.word_ids for _, row in rows)
    assert batch.sequence_ids.tolist() == minus_one(row.sequence_ids for _, row in rows)
    assert list(batch) == ["input_ids", "attention_mask", "token_type_ids"][: 2 + pairs]
    if pairs:
        assert (batch["token_type_ids"].tolist(), batch.type_ids) == ([row.type_ids for _, row in rows], None)


def test_grouped_batches_keep_their_origins(bert, reference, texts):
    for batch in tok.BatchEncoder(bert, offsets=True).batches(texts[:50], batch_size=7, group_by_length=True):
        for row, offsets, mask in zip(batch.rows, batch.offsets, batch.attention_mask, strict=True):
            assert list(map(tuple, offsets[mask == 1])) == reference.encode(texts[row]).offsets


def test_unpadded_offsets(bert, reference, texts):
    rows, expected = bert.encode_batch(texts, offsets=True), reference.encode_batch(texts)
    assert rows.tolist() == [it.ids for it in expected]
    assert rows.offsets.tolist() == [list(span) for it in expected for span in it.offsets]
    assert bert.encode_batch([], offsets=True).offsets.shape == (0, 2)


def test_an_encoding_is_a_dataclass_with_arrays(bert, reference):
    lazy, expected = bert.encode_full("Ünder 語", "to"), reference.encode("Ünder 語", "to")
    assert dataclasses.asdict(lazy)["tokens"] == expected.tokens
    for encoding in [lazy, pickle.loads(pickle.dumps(lazy)), dataclasses.replace(lazy)]:
        assert encoding.array("offsets").tolist() == [list(span) for span in expected.offsets]
        assert [encoding.array("word_indices").tolist()] == minus_one([expected.word_ids])
    assert bert.encode_full("Ü 語", offsets="bytes").offsets[-2] == (3, 6)


def test_truncation_is_counted_and_can_be_off(reference, texts):
    lengths = np.array([len(it) for it in reference.encode_batch(texts[:20])])
    reference.enable_truncation(16)
    limited = tok.Tokenizer.from_bytes(reference.to_str().encode())
    assert limited.max_length == 16
    cut = tok.BatchEncoder(limited).encode_batch(texts[:20])
    assert cut.dropped.tolist() == np.maximum(lengths - 16, 0).tolist()
    whole = tok.BatchEncoder(limited, truncate=False).encode_batch(texts[:20])
    assert (whole.attention_mask.sum(1).tolist(), whole.dropped.sum()) == (lengths.tolist(), 0)


def test_packed_rows():
    packed = tok.pack_rows([[7], np.array([1, 2, 3]), [], [4, 5]], 4, pad_id=0)
    assert {name: np.asarray(cells).tolist() for name, cells in packed.items()} == {
        "input_ids": [[1, 2, 3, 7], [4, 5, 0, 0]],
        "position_ids": [[0, 1, 2, 0], [0, 1, 0, 0]],
        "labels": [[-100, 2, 3, -100], [-100, 5, -100, -100]],
        "seq_lengths": [[3, 1], [2, 2]],
    }
    assert packed.placements.tolist() == [[0, 3], [0, 0], [-1, -1], [1, 0]]
