"""Pack jobs, read back with numpy and compared with the library tokenizers."""

import gzip
import json
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import read_shards, write_jsonl

import tok


@pytest.fixture
def expected(reference, texts):
    return [[*row.ids, 3] for row in reference.encode_batch_fast(texts, add_special_tokens=False)]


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
