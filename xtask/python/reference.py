"""Answers questions about a tokenizer file with the library that its format picks.

Each line of standard input is a JSON request, and gets a line back: `{"load": PATH}` gets the traits of the
tokenizer, `{"inputs": [{"text", "pair", "template"}]}` an answer for each input, and `{"unaligned": TEXT}` the
characters that the normalizer loses track of. Positions are in bytes.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import rank_files
import sentencepiece
import tiktoken
import tokenizers

Answer = dict[str, Any]


def byte_positions(text: str) -> range | list[int]:
    if text.isascii():
        return range(len(text) + 1)
    return list(accumulate((len(c.encode()) for c in text), initial=0))


def objects(value: Any) -> Iterator[dict[str, Any]]:
    """Every JSON object within a value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


class Tokenizers:
    def __init__(self, tokenizer: tokenizers.Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer = tokenizer
        file = json.loads(tokenizer.to_str())
        model = file["model"]
        self.traits = ["tokenizers", model["type"]]
        self.traits += [s["type"] for s in objects(file["normalizer"]) if "type" in s]
        self.traits += [f"decoder {s['type']}" for s in objects(file["decoder"]) if "type" in s]
        self.traits += ["trim_offsets" for s in objects(file["post_processor"]) if s.get("trim_offsets")]
        self.traits += [key for key, value in model.items() if value]
        # With one token for each normalized character, the offsets show the normalizer's own alignment.
        by_character = {
            "pre_tokenizer": {"type": "FixedLength", "length": 1},
            "post_processor": None,
            "model": {"type": "WordLevel", "vocab": {"\0": 0}, "unk_token": "\0"},
        }
        for stage in objects(file["normalizer"]):
            if stage.get("type") == "Prepend":
                # Switched off, since it would hide a first character that a later stage loses.
                stage.update(type="Strip", strip_left=False, strip_right=False)
        self.probe = None
        if file["normalizer"]:
            self.probe = tokenizers.Tokenizer.from_str(json.dumps(file | by_character))

    def answer(self, text: str, pair: str | None, template: bool) -> Answer:
        encoding = self.tokenizer.encode(text, pair, add_special_tokens=template)
        positions = [byte_positions(text), byte_positions(pair or "")]
        sequences = [sequence or 0 for sequence in encoding.sequence_ids]
        offsets = zip((positions[s] for s in sequences), encoding.offsets, strict=True)
        try:
            decoded = self.tokenizer.decode(encoding.ids, skip_special_tokens=False)
        except BaseException as error:
            if not is_panic(error):
                raise
            decoded = None
        return {
            "ids": encoding.ids,
            "text": decoded,
            "offsets": [(at[min(a, len(at) - 1)], at[min(b, len(at) - 1)]) for at, (a, b) in offsets],
            "type_ids": encoding.type_ids,
            "words": encoding.word_ids,
            "special": [bool(flag) for flag in encoding.special_tokens_mask],
            "sequences": sequences,
        }

    def unaligned(self, text: str) -> list[int]:
        """Where the characters start that no normalized character is aligned with."""
        if not self.probe:
            return []
        aligned = {i for start, end in self.probe.encode(text).offsets for i in range(start, end)}
        return [at for i, at in enumerate(byte_positions(text)[:-1]) if i not in aligned]


class SentencePiece:
    traits = ("sentencepiece",)

    def __init__(self, path: Path) -> None:
        self.processor = sentencepiece.SentencePieceProcessor(model_file=str(path))

    def answer(self, text: str, pair: str | None, template: bool) -> Answer:
        ids, at = self.processor.encode(text), byte_positions(text)
        offsets = self.processor.encode(text, return_type="offset_mapping")["offsets"] if ids else []
        return {
            "ids": ids,
            "text": self.processor.decode(ids),
            "offsets": [(at[a], at[b]) for a, b in offsets],
        }


class Tiktoken:
    traits = ("tiktoken",)

    def __init__(self, encoding: tiktoken.Encoding) -> None:
        self.encoding = encoding

    def answer(self, text: str, pair: str | None, template: bool) -> Answer:
        ids, data = self.encoding.encode(text, allowed_special="all"), text.encode() + b"\0"
        ends = list(accumulate(map(len, self.encoding.decode_tokens_bytes(ids)), initial=0))

        def boundary(position: int, step: int) -> int:
            while 0x80 <= data[position] < 0xC0:
                position += step
            return position

        offsets = [(boundary(a, -1), boundary(b, 1)) for a, b in pairwise(ends)]
        return {"ids": ids, "text": self.encoding.decode(ids), "offsets": offsets}


def load(path: Path) -> Tokenizers | SentencePiece | Tiktoken:
    data = path.read_bytes()
    if path.name == "vocab.txt":
        words = [word for word in data.decode().split("\n") if not word.startswith("[")]
        uncased = not any("A" <= c <= "Z" for word in words for c in word)
        bert = tokenizers.BertWordPieceTokenizer(str(path), lowercase=uncased)
        return Tokenizers(tokenizers.Tokenizer.from_str(bert.to_str()))
    if path.name == "vocab.json":
        bpe = tokenizers.ByteLevelBPETokenizer(str(path), str(path.with_name("merges.txt")))
        return Tokenizers(tokenizers.Tokenizer.from_str(bpe.to_str()))
    if data.startswith(b"{"):
        file = json.loads(data)
        if "config" in file:
            return Tiktoken(rank_files.tekken(file))
        return Tokenizers(tokenizers.Tokenizer.from_file(str(path)))
    if data.startswith(b"\n"):
        return SentencePiece(path)
    return Tiktoken(rank_files.known(data))


def is_panic(error: BaseException) -> bool:
    return type(error).__name__ == "PanicException"


def outcome(reference: Any, question: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"Answer": reference.answer(**question)}
    except Exception as error:  # noqa: BLE001 (tokenizers raises the bare class)
        return {"Error": str(error)}
    except BaseException as error:
        if not is_panic(error):
            raise
        return {"Panic": str(error)}


def serve(requests: Iterable[str]) -> None:
    reference: Any = None
    for request in map(json.loads, requests):
        try:
            if "load" in request:
                reference = load(Path(request["load"]))
                reply = {"Ok": reference.traits}
            elif "unaligned" in request:
                reply = {"Ok": reference.unaligned(request["unaligned"])}
            else:
                reply = {"Ok": [outcome(reference, question) for question in request["inputs"]]}
        except Exception as error:  # noqa: BLE001 (the caller reports it)
            reply = {"Err": repr(error)}
        print(json.dumps(reply, separators=(",", ":")), flush=True)


if __name__ == "__main__":
    # A panic is an answer like any other, and its backtrace would only be noise.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    serve(sys.stdin)
