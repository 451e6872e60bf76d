"""Answers questions about a tokenizer file with the library that its format picks.

Each line of standard input is a JSON request, and gets a line back: `{"load": PATH}` gets the traits of the
tokenizer, `{"inputs": [{"text", "pair", "template"}]}` an answer for each input, and `{"repair": INPUT}` one
answer with the reference's known faults put right. Positions are in bytes.
"""

import json
import os
import sys
from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import rank_files
import repairs
import sentencepiece
import tiktoken
import tokenizers
from repairs import is_panic, objects

Answer = dict[str, Any]


def byte_positions(text: str) -> range | list[int]:
    if text.isascii():
        return range(len(text) + 1)
    return list(accumulate((len(c.encode()) for c in text), initial=0))


def in_bytes(offsets: list[repairs.Span], texts: list[str], sequences: list[int]) -> list[repairs.Span]:
    """Offsets in characters, each of the text that `sequences` gives for it."""
    positions = [byte_positions(text) for text in texts]
    pairs = zip((positions[s] for s in sequences), offsets, strict=True)
    return [(at[min(a, len(at) - 1)], at[min(b, len(at) - 1)]) for at, (a, b) in pairs]


class Tokenizers:
    def __init__(self, tokenizer: tokenizers.Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer = tokenizer
        file = json.loads(tokenizer.to_str())
        self.traits = ["tokenizers"]
        self.traits += [s["type"] for s in objects(file["normalizer"]) if "type" in s]
        self.traits += ["trim_offsets" for s in objects(file["post_processor"]) if s.get("trim_offsets")]
        self.repairs = repairs.ForTokenizers(tokenizer, file)

    def answer(self, text: str, pair: str | None, template: bool) -> Answer:
        encoding = self.tokenizer.encode(text, pair, add_special_tokens=template)
        sequences = [sequence or 0 for sequence in encoding.sequence_ids]
        try:
            decoded = self.tokenizer.decode(encoding.ids, skip_special_tokens=False)
        except BaseException as error:
            if not is_panic(error):
                raise
            decoded = None
        return {
            "ids": encoding.ids,
            "text": decoded,
            "offsets": in_bytes(encoding.offsets, [text, pair or ""], sequences),
            "type_ids": encoding.type_ids,
            "words": encoding.word_ids,
            "special": [bool(flag) for flag in encoding.special_tokens_mask],
            "sequences": sequences,
        }

    def repair(self, text: str, pair: str | None, template: bool) -> dict[str, Any]:
        causes: set[str] = set()
        texts = [text] if pair is None else [text, pair]
        if any(map(self.repairs.panics, texts)):
            return {"ids": self.repairs.ids_despite_panic(texts, template, causes), "causes": sorted(causes)}
        answer = self.answer(text, pair, template)
        encodings = [self.repairs.aligned(it, causes) for it in texts]
        trimmed, untrimmed = (
            tokenizer.post_process(encodings[0], repairs.second(encodings), add_special_tokens=template)
            for tokenizer in (self.tokenizer, self.repairs.untrimmed)
        )
        answer["offsets"] = in_bytes(trimmed.offsets, texts, answer["sequences"])
        answer["words"] = trimmed.word_ids
        answer["text"] = self.repairs.decoded(answer["ids"], answer["text"], causes)
        positions = map(byte_positions, texts)
        return {
            "answer": answer,
            "causes": sorted(causes),
            "untrimmed": in_bytes(untrimmed.offsets, texts, answer["sequences"]),
            "unaligned": [
                [at[i] for i in self.repairs.unaligned(it)] for it, at in zip(texts, positions, strict=True)
            ],
        }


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

    def repair(self, text: str, pair: str | None, template: bool) -> dict[str, Any]:
        causes: set[str] = set()
        answer = self.answer(text, pair, template)
        if answer["ids"]:
            offsets = repairs.sentencepiece_offsets(self.processor, text, causes)
            answer["offsets"] = in_bytes(offsets, [text], [0] * len(offsets))
        return {"answer": answer, "causes": sorted(causes)}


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

    def repair(self, text: str, pair: str | None, template: bool) -> dict[str, Any]:
        return {"answer": self.answer(text, pair, template)}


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
            elif "repair" in request:
                reply = {"Ok": reference.repair(**request["repair"])}
            else:
                reply = {"Ok": [outcome(reference, question) for question in request["inputs"]]}
        except BaseException as error:  # noqa: BLE001 (the caller reports it, and a panic too)
            reply = {"Err": repr(error)}
        print(json.dumps(reply, separators=(",", ":")), flush=True)


if __name__ == "__main__":
    # A panic is an answer like any other, and its backtrace would only be noise.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    serve(sys.stdin)
