"""Puts right the references' known faults, from their own data, so that our answer can be held to the result.

A repair changes an answer only where it finds the fault's cause, and then adds its name to `causes`. The names are
those of xtask/src/golden/compare/exceptions.rs. Positions are in characters.
"""

import copy
import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, islice
from typing import Any

import sentencepiece
import tokenizers

Span = tuple[int, int]

UNUSED = "\U0010fffe"
# A model that gives each piece one token, which has the piece's text. Added tokens have ids above 0.
ECHO = {"type": "Unigram", "vocab": [[UNUSED, 0.0]], "unk_id": 0}
EACH_CHARACTER = {"type": "FixedLength", "length": 1}


def objects(value: Any) -> Iterator[dict[str, Any]]:
    """Every JSON object within a value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def second(items: list[Any]) -> Any:
    """The second of a pair, or `None` for one alone."""
    return items[1] if items[1:] else None


def is_panic(error: BaseException) -> bool:
    return type(error).__name__ == "PanicException"


class ForTokenizers:
    """Asks variants of one tokenizer, each of which shows a step that the whole hides."""

    def __init__(self, tokenizer: tokenizers.Tokenizer, file: dict[str, Any]) -> None:
        self.tokenizer, self.file, self.model = tokenizer, file, file["model"]

    def variant(self, **changes: Any) -> tokenizers.Tokenizer:
        return tokenizers.Tokenizer.from_str(json.dumps(self.file | changes))

    @cached_property
    def bare(self) -> tokenizers.Tokenizer:
        return self.variant(post_processor=None) if self.file["post_processor"] else self.tokenizer

    @cached_property
    def by_piece(self) -> tokenizers.Tokenizer:
        return self.variant(post_processor=None, model=ECHO)

    @cached_property
    def by_character(self) -> tokenizers.Tokenizer:
        stages = [stage for stage in (self.file["pre_tokenizer"], EACH_CHARACTER) if stage]
        splitter = {"type": "Sequence", "pretokenizers": stages}
        return self.variant(post_processor=None, model=ECHO, pre_tokenizer=splitter)

    @cached_property
    def normalizer_alone(self) -> tokenizers.Tokenizer:
        normalizer = copy.deepcopy(self.file["normalizer"])
        for stage in objects(normalizer):
            if stage.get("type") == "Prepend":
                # Switched off, since it would hide a first character that a later stage loses.
                stage.update(type="Strip", strip_left=False, strip_right=False)
        changes = {"normalizer": normalizer, "pre_tokenizer": EACH_CHARACTER}
        return self.variant(post_processor=None, model=ECHO, **changes)

    @cached_property
    def untrimmed(self) -> tokenizers.Tokenizer:
        processor = copy.deepcopy(self.file["post_processor"])
        for stage in objects(processor):
            if "trim_offsets" in stage:
                stage["trim_offsets"] = False
        return self.variant(post_processor=processor, model=ECHO)

    def unaligned(self, text: str) -> list[int]:
        """The characters that no normalized character is aligned with."""
        if not self.file["normalizer"]:
            return []
        aligned = {i for start, end in self.normalizer_alone.encode(text).offsets for i in range(start, end)}
        return [i for i in range(len(text)) if i not in aligned]

    def ids_despite_panic(self, texts: list[str], template: bool, causes: set[str]) -> list[int] | None:
        """The ids of texts that the reference panics on, or `None` if no other question has the same answer."""
        added, normalizer = self.file["added_tokens"], self.tokenizer.normalizer
        not_empty = [
            token
            for token in added
            if not (token["normalized"] and normalizer) or normalizer.normalize_str(token["content"])
        ]
        if not_empty != added:
            self.variant(added_tokens=not_empty).encode(texts[0], second(texts))
            causes.add("EmptyAddedToken")
            return None

        # The reference drops a token that `rstrip` has taken, and goes on from its end. It panics only if more
        # whitespace follows, so a token of our own stands in for what is dropped.
        def any_of(tokens: list[dict[str, Any]]) -> str:
            return "|".join(sorted((re.escape(token["content"]) for token in tokens), key=len, reverse=True))

        takers = any_of([token for token in added if token["rstrip"]])
        taken = any_of([token for token in added if token["lstrip"] and token["content"].isspace()])
        pattern, variant = re.compile(rf"({takers})\s*?(?:{taken})(?=\s)"), self.variant()
        variant.add_tokens([tokenizers.AddedToken(UNUSED, normalized=False)])
        asked = [pattern.sub(rf"\1{UNUSED}", text) if self.panics(text) else text for text in texts]
        causes.add("TokenInStrippedSpace")
        ids = variant.encode(asked[0], second(asked), add_special_tokens=template).ids
        return [id for id in ids if id != variant.token_to_id(UNUSED)]

    def panics(self, text: str) -> bool:
        try:
            self.tokenizer.encode(text)
        except BaseException as error:
            if not is_panic(error):
                raise
            return True
        return False

    def aligned(self, text: str, causes: set[str]) -> tokenizers.Encoding:
        """The text's tokens before the post-processor, each on the characters that the model made it of."""
        encoding = self.bare.encode(text)
        state = json.loads(encoding.__getstate__()) | {"sequence_ranges": {}}
        drops = self.model["type"] == "BPE" and not self.model["unk_token"]
        if drops or self.model.get("byte_fallback"):
            pieces, characters = self.by_piece.encode(text), iter(self.by_character.encode(text).offsets)
            by_word = groupby(range(len(encoding)), key=state["words"].__getitem__)
            tokens_of = {word: list(tokens) for word, tokens in by_word}
            for word, (is_added, piece) in enumerate(zip(pieces.ids, pieces.tokens, strict=True)):
                sources, tokens = list(islice(characters, 1 if is_added else len(piece))), tokens_of.get(word)
                found = tokens and not is_added and self.spans(piece, [state["tokens"][i] for i in tokens])
                if tokens and found:
                    for i, (first, last) in zip(tokens, found[1], strict=True):
                        if state["offsets"][i] != (right := [sources[first][0], sources[last][1]]):
                            state["offsets"][i] = right
                            causes.add(found[0])
            if drops and max(tokens_of, default=-1) >= len(tokens_of):
                state["words"] = [list(tokens_of).index(word) for word in state["words"]]
                causes.add("EmptyWords")
        encoding.__setstate__(json.dumps(state).encode())
        return encoding

    def spans(self, piece: str, tokens: list[str]) -> tuple[str, list[Span]] | None:
        """If the model miscounts in this piece: the fault, and each token's first and last character."""
        if self.model["type"] == "Unigram":
            return "FusedBytes", byte_spans(piece, tokens)
        vocab, prefix = self.model["vocab"], self.model["continuing_subword_prefix"] or ""
        if self.model["ignore_merges"] and piece in vocab:
            return None
        fault, symbols = None, []
        for i, c in enumerate(piece):
            symbol = prefix * (i > 0) + c + (self.model["end_of_word_suffix"] or "") * (i == len(piece) - 1)
            if symbol in vocab:
                symbols.append((symbol, i))
            elif self.model["byte_fallback"]:
                symbols += [(f"<0x{byte:02X}>", i) for byte in symbol.encode()]
                fault = fault if symbol == c else "AffixAsBytes"
            else:
                fault = "DroppedUnknown"
        if not fault:
            return None
        spans, rest = [], iter(symbols)
        for token in tokens:
            spelled, first = next(rest)
            last = first
            while spelled != token:
                symbol, last = next(rest)
                spelled += symbol[len(prefix) :]
            spans.append((first, last))
        return fault, spans

    @cached_property
    def decoder(self) -> Any:
        """The decoder with each Strip as two Replaces, which do the same without the panic."""
        decoder = copy.deepcopy(self.file["decoder"])
        for stage in [stage for stage in objects(decoder) if stage.get("type") == "Strip"]:
            run = f"\\x{{{ord(stage['content']):x}}}"
            ends = [(rf"\A{run}{{1,%d}}", stage["start"]), (rf"{run}{{1,%d}}\z", stage["stop"])]
            steps = [{"type": "Replace", "pattern": {"Regex": p % n}, "content": ""} for p, n in ends if n]
            stage.clear()
            stage.update(type="Sequence", decoders=steps)
        return self.variant(decoder=decoder, model=ECHO).decoder

    def decoded(self, ids: list[int], text: str | None, causes: set[str]) -> str | None:
        """`text` is the reference's own, or `None` if it panicked."""
        tokens = [self.tokenizer.id_to_token(id) for id in ids]
        if text is None:
            text = self.decoder.decode(tokens)
            causes.add("StripPanics")
        if any(stage.get("type") == "ByteLevel" for stage in objects(self.file["decoder"])):
            spell = tokenizers.normalizers.ByteLevel().normalize_str
            alphabet = set(tokenizers.pre_tokenizers.ByteLevel.alphabet())
            added, model = self.tokenizer.get_added_tokens_decoder(), self.tokenizer.model
            misread = {
                token.content
                for id, token in added.items()
                if model.id_to_token(id) is None and set(token.content) <= alphabet
            }
            spelled = [spell(token) if token in misread else token for token in tokens]
            if spelled != tokens and (right := self.decoder.decode(spelled)) != text:
                causes.add("AddedTokenAsBytes")
                return right
        return text


def byte_spans(text: str, tokens: list[str]) -> list[Span]:
    """The first and last character of each of the tokens that spell `text`. One such as `<0x41>` is a byte."""
    data, at, spans = text.encode(), 0, []
    owners = [i for i, c in enumerate(text) for _ in c.encode()]
    for token in map(str.encode, tokens):
        size = len(token) if data.startswith(token, at) else 1
        spans.append((owners[at], owners[at + size - 1]))
        at += size
    return spans


def sentencepiece_offsets(
    processor: sentencepiece.SentencePieceProcessor, text: str, causes: set[str]
) -> list[Span]:
    """SentencePiece ends a token where the source of the next one starts. This ends it with its own source."""
    encoded = processor.encode(text, return_type="offset_mapping")
    normalized, sources = processor.normalize(text, with_offsets=True)
    has_prefix = processor.normalize("0") != "0"
    offsets = []
    spans = byte_spans(normalized, encoded["pieces"])
    for (start, end), (_, last) in zip(encoded["offsets"], spans, strict=True):
        if last == 0 and has_prefix:
            # The space that the normalizer puts first has no source.
            if end > start and not processor.normalize(text[start:end]):
                end = start
                causes.add("DeletedAtEdge")
        else:
            source = sources[last]
            if end == source:
                later = (sources[i] for i in range(last, len(sources)))
                end = next((at for at in later if at > source), len(text))
                causes.add("SharedCharacter")
            if end > source + 1:
                # Between digits, whitespace is not at an end of the text, and nothing composes.
                whole = processor.normalize(f"0{text[source:end]}0")
                ends = range(source + 1, end)
                if early := next((i for i in ends if processor.normalize(f"0{text[source:i]}0") == whole), 0):
                    end = early
                    causes.add("DeletedAtEdge")
        offsets.append((start, end))
    return offsets
