"""Pack jobs, read back with numpy and compared with the library tokenizers."""

import gzip
import json
import pickle
import zlib

import pyarrow as pa
import pyarrow.dataset
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from conftest import read_shards, write_jsonl

import tok


@pytest.fixture
def expected(reference, texts):
    """The template puts [CLS] before a text, and the end id after it."""
    return [row.ids for row in reference.encode_batch_fast(texts)]


def test_numpy_reads_the_references_ids(bert, texts, expected, tmp_path):
    plain = write_jsonl(tmp_path / "a.jsonl", texts)
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(plain.read_bytes()))
    with pa.CompressedOutputStream(tmp_path / "c.jsonl.zst", "zstd") as packed:
        packed.write(plain.read_bytes())
    inputs, out, seen = sorted(tmp_path.iterdir()), tmp_path / "out", []
    manifest = tok.Packer(bert, shard_tokens=50_000).pack(
        inputs, out, progress=lambda *done: seen.append(done)
    )

    assert read_shards(out) == expected * 3
    assert manifest == json.loads((out / "manifest.json").read_text())
    assert (manifest["fingerprint"], manifest["dtype"]) == (bert.fingerprint, "uint16")
    assert (manifest["documents"], manifest["tokens"]) == (3 * len(texts), 3 * sum(map(len, expected)))
    assert [entry["crc32"] for entry in manifest["inputs"]] == [zlib.crc32(it.read_bytes()) for it in inputs]
    for file in (shard[kind] for shard in manifest["shards"] for kind in ["data", "index"]):
        assert file["crc32"] == zlib.crc32((out / file["name"]).read_bytes())
    assert seen[-1] == (sum(it.stat().st_size for it in inputs),) * 2


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "snappy"},
        {"compression": "zstd", "data_page_version": "2.0", "use_dictionary": False},
        {"compression": "gzip", "use_dictionary": False, "column_encoding": {"body": "DELTA_BYTE_ARRAY"}},
        {"compression": "lz4"},
        {"compression": "none"},
    ],
)
@pytest.mark.parametrize("nullable", [True, False])
def test_parquet(bert, texts, expected, tmp_path, options, nullable):
    schema = pa.schema([("id", pa.int64()), pa.field("body", pa.large_string(), nullable)])
    table = pa.table({"id": range(len(texts)), "body": texts}, schema)
    pq.write_table(table, tmp_path / "told-by-content", row_group_size=700, data_page_size=4096, **options)
    tok.Packer(bert, field="body").pack(tmp_path / "told-by-content", tmp_path / "out")
    assert read_shards(tmp_path / "out") == expected


@pytest.mark.parametrize("compression", ["stream", "uncompressed", "lz4", "zstd"])
@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())]
)
def test_arrow(bert, texts, expected, tmp_path, kind, compression):
    column, file = pa.array([*texts, None], kind), tmp_path / "told-by-content"
    table = pa.table({"id": range(len(column)), "meta": pa.StructArray.from_arrays([column], ["body"])})
    if compression == "stream":
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table, max_chunksize=700)
    else:
        pa.feather.write_feather(table, file, compression=compression, chunksize=700)
    manifest = tok.Packer(bert, field="meta.body", skip_bad_lines=True).pack(file, tmp_path / "out")
    assert (read_shards(tmp_path / "out"), manifest["skipped"]) == (expected, 1)

    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(tok.Error, match="damaged Arrow"):
        tok.Packer(bert, field="meta.body", skip_bad_lines=True).pack(file, tmp_path / "cut")


def test_the_start_id_can_be_turned_off(bert, texts, expected, tmp_path):
    packer = pickle.loads(pickle.dumps(tok.Packer(bert, add_bos=False)))
    packer.pack(write_jsonl(tmp_path / "in.jsonl", texts), tmp_path / "out")
    assert read_shards(tmp_path / "out") == [ids[1:] for ids in expected]


def test_a_folder_gives_the_files_that_pyarrow_reads(bert, tmp_path):
    folder, out, table = tmp_path / "in", tmp_path / "out", pa.table({"text": ["1"]})
    for name in ["_temporary/0/a.parquet", "lang=de/a.parquet", "lang=en/a.parquet", "_other.parquet"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, folder / name)
    pq.write_metadata(table.schema, folder / "_metadata")
    theirs = pa.dataset.dataset(folder).files
    (folder / "README.md").write_text("About")
    with pytest.warns(UserWarning, match="passed over 4 files"):
        manifest = tok.Packer(bert).pack(folder, out)
    assert [entry["path"] for entry in manifest["inputs"]] == theirs
    for files, expected in [
        (tok.Packer.files, theirs),
        (tok.Packer(bert, include="lang=de").files, theirs[:1]),
        (tok.Packer(bert, exclude=["lang=de"]).files, theirs[1:]),
    ]:
        with pytest.warns(UserWarning, match="passed over"):
            assert [str(path) for path in files(folder, out)] == expected


def test_csv_is_rows_alone_and_text_among_documents(bert, tmp_path):
    folder, packer = tmp_path / "in", tok.Packer(bert)
    folder.mkdir()
    (folder / "a.csv").write_text("id,text\n1,a\n2,b\n3,c\n")
    (folder / "b.md").write_text("A guide")
    assert packer.pack(folder / "a.csv", tmp_path / "alone")["documents"] == 3
    assert packer.pack(folder, tmp_path / "whole")["documents"] == 2

    out = tmp_path / "parts"
    packer.begin_parts(2, out)
    for part, file in enumerate(pickle.loads(pickle.dumps(packer.files(folder, out)))):
        packer.pack_part(part, file, out)
    packer.finish_parts(out)
    assert read_shards(out) == read_shards(tmp_path / "whole")

    (folder / "a.csv").write_text("id,body\n")
    with pytest.raises(tok.Error, match='"id", "body".*input="text"'):
        packer.pack(folder / "a.csv", tmp_path / "none")


def test_faults_in_parquet(bert, tmp_path):
    file, out = tmp_path / "in.parquet", tmp_path / "out"
    table = pa.table(
        {"text": ["1", None, "1"], "id": [1, 2, 3], "list": [["a"]] * 3, "meta": [{"a": "1"}] * 3}
    )
    pq.write_table(table, file)
    for field, message in [("text", "line 2: .* null"), ("id", "string"), ("body", "no column.*meta.a")]:
        with pytest.raises(tok.Error, match=message):
            tok.Packer(bert, field=field).pack(file, out)
    manifest = tok.Packer(bert, skip_bad_lines=True).pack(file, out)
    assert (manifest["documents"], manifest["skipped"]) == (2, 1)
    assert tok.Packer(bert, field="meta.a").pack(file, tmp_path / "nested")["documents"] == 3

    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(tok.Error, match="in.parquet: .*Parquet"):
        tok.Packer(bert, skip_bad_lines=True).pack(file, tmp_path / "cut")
    pq.write_table(table, file, compression="brotli")
    with pytest.raises(tok.Error, match="Brotli"):
        tok.Packer(bert).pack(file, tmp_path / "brotli")


def test_a_stopped_job_resumes(bert, gpt2, texts, expected, tmp_path):
    file, out = tmp_path / "in.parquet", tmp_path / "out"
    pq.write_table(pa.table({"text": [*texts, None]}), file)
    with pytest.raises(tok.Error, match=f"line {len(texts) + 1}"):
        tok.Packer(bert, shard_tokens=20_000).pack(file, out)
    assert (out / "00002.tokens.npy").exists()
    with pytest.raises(tok.Error, match="another tokenizer"):
        tok.Packer(gpt2, shard_tokens=20_000).pack(file, out)
    tok.Packer(bert, shard_tokens=20_000, skip_bad_lines=True).pack(file, out)
    assert read_shards(out) == expected


def test_missing_inputs(bert, tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.jsonl"):
        tok.Packer(bert).pack(tmp_path / "missing.jsonl", tmp_path / "out")
    with pytest.raises(tok.Error, match="no inputs"):
        tok.Packer(bert).pack(tmp_path.glob("*.jsonl"), tmp_path / "out")
    assert not list(tmp_path.iterdir())
