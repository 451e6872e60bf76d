"""Writes the files in this folder, with pyarrow and datasets. Run it here."""

from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq

train = datasets.Dataset.from_dict({"id": [1, 2, 3], "text": ["one", "two", "three"]})
test = datasets.Dataset.from_dict({"id": [4], "text": ["four"]})
datasets.DatasetDict(train=train, test=test).save_to_disk("saved", num_shards={"train": 2, "test": 1})

huge = "a" * 900_000_000
for name, texts in [("huge-value", [huge]), ("huge-page", ["b"] * 100 + [huge])]:
    table = pa.table({"text": texts})
    pq.write_table(table, f"{name}.parquet", compression="zstd", use_dictionary=False, write_statistics=False)

table = pa.table({"text": ["one", "two", "three"]})
encoding = {"text": "DELTA_LENGTH_BYTE_ARRAY"}
pq.write_table(table, "damaged.parquet", compression="none", use_dictionary=False, column_encoding=encoding)
# The first length goes from 3 to 63, which the parquet crate answers with a panic.
file = Path("damaged.parquet")
file.write_bytes(file.read_bytes().replace(b"\x80\x01\x04\x03\x06", b"\x80\x01\x04\x03\x7e"))
