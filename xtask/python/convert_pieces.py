"""Writes the tokenizer.json that transformers makes of a SentencePiece model: `convert_pieces.py CLASS MODEL OUT`."""

import shutil
import sys
import tempfile
from pathlib import Path

import transformers


def main(name: str, model: str, out: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(model, Path(folder, "tokenizer.model"))
        getattr(transformers, name).from_pretrained(folder).backend_tokenizer.save(out, pretty=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
