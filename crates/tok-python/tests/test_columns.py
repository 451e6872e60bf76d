"""Arrow columns wherever a batch of texts is taken, against tokenizers on the same strings."""

import gc

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import read_shards, write_jsonl

import tok

datasets.disable_progress_bars()


def dataset(texts):
    halves = [{"text": pa.array(half, pa.string())} for half in (texts[::-2], texts[-2::-2])]
    order = [*range(len(texts))][::-2] + [*range(len(texts))][-2::-2]
    return datasets.concatenate_datasets(list(map(datasets.Dataset.from_dict, halves))).select(
        np.argsort(order)
    )


COLUMNS = {
    "string": lambda texts: pa.array(texts, pa.string()),
    "large": lambda texts: pa.array(texts, pa.large_string()),
    "view": lambda texts: pa.array(["before", *texts], pa.string_view())[1:],
    "sliced": lambda texts: pa.array(["a", None, "b", *texts, "c"])[3:-1],
    "chunked": lambda texts: pa.chunked_array([texts[:2], [], texts[2:]], pa.string()),
    "dictionary": lambda texts: pa.array(texts, pa.string()).dictionary_encode(),
    "polars": lambda texts: pl.Series(texts, dtype=pl.String),
    "categorical": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "pandas": lambda texts: pd.Series(texts, dtype="str"),
    "objects": lambda texts: pd.Series(texts, dtype=object),
    "datasets": lambda texts: datasets.Dataset.from_dict({"text": pa.array(texts, pa.string())})["text"],
    "picked": lambda texts: dataset(texts)["text"],
}


@pytest.fixture(params=COLUMNS)
def column(request):
    return COLUMNS[request.param]


@pytest.fixture
def holed(texts):
    return [None, *texts[:300], None, None, "", texts[0], None]


def test_a_column_gives_the_ids_of_its_strings_and_nulls_stay_nulls(bert, reference, column, holed):
    expected = [None if text is None else reference.encode(text).ids for text in holed]
    rows = bert.encode_batch(column(holed), offsets=True)
    assert rows.tolist() == rows.to_arrow().to_pylist() == pl.Series(tok.Column(rows)).to_list() == expected
    assert rows.valid.tolist() == [text is not None for text in holed] and rows[0] is None
    assert bert.decode_batch(rows) == [ids and reference.decode(ids, False) for ids in expected]
    offsets = [list(it) for text in holed if text is not None for it in reference.encode(text).offsets]
    assert rows.offsets.tolist() == offsets
    counts = bert.count_batch(column(holed))
    assert pa.array(counts).to_pylist() == [ids and len(ids) for ids in expected]
    cut = bert.truncate_batch(column(holed), 9)
    assert (
        cut.to_arrow().to_pylist()
        == pl.Series(cut).to_list()
        == [text and bert.truncate(text, 9) for text in holed]
    )


def test_columns_with_no_texts(bert, column):
    assert bert.encode_batch(column([None, None])).tolist() == [None, None]
    assert bert.encode_batch(pa.array([], pa.string())).to_arrow().to_pylist() == []
    assert bert.encode_batch(pa.nulls(1)).tolist() == [None]


def test_padded_batches(bert, reference, column, texts):
    encoder = tok.BatchEncoder(bert, pad_id=0)
    reference.enable_padding()
    expected = [it.ids for it in reference.encode_batch(list(zip(texts[:9], texts[9:18], strict=True)))]
    assert encoder.encode_batch(column(texts[:9]), column(texts[9:18])).input_ids.tolist() == expected
    with pytest.raises(tok.Error, match="row 1 is null"):
        encoder.batches(column(["to", None]))


def test_columns_of_words(bert, reference, texts):
    words = [text.split() for text in texts[:9]]
    reference.enable_padding()
    expected = [it.ids for it in reference.encode_batch(words, is_pretokenized=True)]
    picked = datasets.Dataset.from_dict({"words": words[::-1]}).select(range(8, -1, -1))["words"]
    for given in [pa.array([["a"], *words])[1:], pl.Series(words), pd.Series(words), picked]:
        assert tok.BatchEncoder(bert, pad_id=0).encode_words(given).input_ids.tolist() == expected


def test_training_and_usage_pass_over_nulls(bert, reference, column, holed):
    present = [text for text in holed if text is not None]
    tokens = sum(len(reference.encode(text, add_special_tokens=False)) for text in present)
    for given in [column(holed), [column(holed[:9]), holed[9], column(holed[10:])]]:
        assert tok.Usage(bert, given).tokens == tokens
    trained = [tok.train(given, model="byte-bpe", vocab_size=300) for given in (present, column(holed))]
    assert trained[0].vocab() == trained[1].vocab()


def test_what_is_no_column_of_strings_is_refused(bert):
    table = pa.table({"text": ["to"]})
    for given in [table, table.to_batches()[0], pl.from_arrow(table), table.to_pandas()]:
        for call in [bert.encode_batch, lambda it: tok.Usage(bert, it)]:
            with pytest.raises(TypeError, match="pass a field of it"):
                call(given)
    with pytest.raises(TypeError, match="not one of Int64"):
        bert.encode_batch(pa.array([1]))
    with pytest.raises(tok.Error, match="row 1 of the column is not valid UTF-8"):
        bert.encode_batch(pa.array([b"a", b"\xc3", b"\xa9"]).view(pa.string()))


def test_what_arrow_cannot_hold_is_iterated_over(bert, reference):
    assert bert.encode_batch(pd.Series(["to \ud800"], dtype=object)).tolist() == [
        reference.encode("to \ufffd").ids
    ]
    changed = dataset(["to", "ken"]).with_transform(lambda batch: {"text": ["un"] * len(batch["text"])})
    assert bert.encode_batch(changed["text"]).tolist() == [reference.encode("un").ids] * 2


def test_the_list_column_shares_the_ids_and_keeps_them(bert, reference, texts):
    rows = bert.encode_batch(texts)
    lists = rows.to_arrow()
    assert (
        lists.type == pa.large_list(pa.uint32()) and lists.values.buffers()[1].address == rows.ids.ctypes.data
    )
    del rows
    gc.collect()
    bert.encode_batch(texts[::-1])
    assert lists.to_pylist() == [it.ids for it in reference.encode_batch(texts)]


@pytest.mark.parametrize(
    ("boundaries", "valid"), [([0, 9], None), ([1, 0], None), ([], None), ([0, 1], [True] * 2)]
)
def test_rows_that_do_not_fit_together_are_refused(bert, boundaries, valid):
    rows = tok.Rows(np.array([5, 6]), np.array(boundaries), valid=valid and np.array(valid))
    for call in [tok.Rows.tolist, tok.Rows.to_arrow, bert.decode_batch]:
        with pytest.raises(tok.Error, match="the rows'"):
            call(rows)


def test_datasets_map_takes_the_list_column(bert, reference, holed):
    def encode(table):
        return table.append_column("input_ids", bert.encode_batch(table["text"]).to_arrow())

    mapped = dataset(holed).with_format("arrow").map(encode, batched=True, batch_size=100).with_format(None)
    assert mapped["input_ids"] == [None if text is None else reference.encode(text).ids for text in holed]


@pytest.mark.parametrize("name", ["bert", "gpt2"])
def test_a_cut_text_fits_and_ends_between_tokens(request, name, texts):
    tokenizer = request.getfixturevalue(name)
    for text in [*texts[:40], "🙂語" * 9]:
        spans = tokenizer.encode_full(text, add_special_tokens=False).offsets
        ids, special = tokenizer.encode(text, add_special_tokens=False), len(tokenizer.encode(""))
        for room in [0, 1, 2, 7, 60, len(ids)]:
            cut = tokenizer.truncate(text, room + special)
            assert tokenizer.truncate_batch([text], room + special) == [cut] and text.startswith(cut)
            assert len(tokenizer.encode(cut)) <= room + special and (cut == text) >= (len(ids) <= room)
            # All that goes besides the excess is the rest of one character, which has at most four tokens.
            assert sum(end <= len(cut) for _, end in spans) >= min(room, len(ids)) - 3
            assert cut in ("", text) or any(len(cut) in span for span in spans)
    assert tokenizer.count_batch(texts).tolist() == tokenizer.encode_batch(texts).lengths.tolist()


def test_the_template_must_fit_in_a_cut_text(bert):
    with pytest.raises(tok.Error, match="2 tokens, more than the maximum of 1"):
        bert.truncate_batch(pa.array([None, "to"]), 1)


def test_packing_texts_gives_the_shards_of_a_file(gpt2, texts, tmp_path):
    texts = texts * 14
    packer, table = (
        tok.Packer(gpt2, shard_tokens=1_000_000),
        pa.table({"id": range(len(texts)), "text": texts}),
    )
    expected = packer.pack(write_jsonl(tmp_path / "a.jsonl", texts), tmp_path / "file")
    sources = [
        iter(texts),
        table,
        table["text"],
        pa.RecordBatchReader.from_batches(table.schema, table.to_batches(999)),
        (pl.from_arrow(batch) for batch in table.to_batches(999)),
        [texts[0], texts[1:5], table["text"][5:-1], texts[-1]],
        datasets.Dataset(table),
    ]
    for number, source in enumerate(sources):
        steps = []
        manifest = packer.pack_texts(source, tmp_path / str(number), progress=lambda *it: steps.append(it))  # noqa: B023
        assert manifest["shards"] == expected["shards"] and len(manifest["shards"]) > 1
        assert steps[-1] == (len("".join(texts).encode()), None)


def test_packing_takes_a_null_for_a_bad_record(gpt2, tmp_path):
    table = pa.table({"body": ["Hello", None, "world"]})
    with pytest.raises(tok.Error, match='no column "text"'):
        tok.Packer(gpt2).pack_texts(table, tmp_path)
    with pytest.raises(tok.Error, match="line 2.*null"):
        tok.Packer(gpt2, field="body").pack_texts(table, tmp_path)
    manifest = tok.Packer(gpt2, field="body", skip_bad_lines=True, shuffle=True).pack_texts(table, tmp_path)
    assert manifest["skipped"] == 1 and sorted(read_shards(tmp_path)) == [[6894, 50256], [15496, 50256]]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_iterable_that_fails_finishes_no_job(gpt2, texts, tmp_path, error):
    def failing():
        yield from texts * 30
        raise error

    with pytest.raises(error):
        tok.Packer(gpt2).pack_texts(failing(), tmp_path)
    assert not (tmp_path / "manifest.json").exists()
    assert tok.Packer(gpt2).pack_texts(["Hello"], tmp_path)["documents"] == 1


def test_a_job_that_fails_stops_drawing(gpt2, tmp_path):
    with pytest.raises(tok.Error, match="longer than the limit"):
        tok.Packer(gpt2, max_line_bytes=9).pack_texts(iter(lambda: "long " * 999, None), tmp_path)
