"""Calls of transformers that must be no slower on tok than on the stock backend: drop_in_calls.py CORPUS MISTRAL

The classes that change their backend in each call run on XLM-R's or Mistral's vocabulary, except for Whisper.
"""

import copy
import json
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import races
import tokenizers
import transformers

import tok
from tok.transformers import accelerate

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STOCK_STREAM = tokenizers.decoders.DecodeStream
STOCK_STEP = STOCK_STREAM.step
"""As they are before tok replaces the one and wraps the other."""
Call = Callable[[Any, Any], Any]
Works = dict[str, tuple[Call, list[Any]]]
Case = tuple[str, Any, Works]
"""A name, a stock tokenizer, and for each work a function of a tokenizer and one input, with the inputs."""


def translators(mistral: str, lines: list[str]) -> Iterator[Case]:
    xlm = transformers.AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    scores = list(map(tuple, json.loads(xlm.backend_tokenizer.to_str())["model"]["vocab"]))
    with tempfile.TemporaryDirectory() as folder:
        tok.load(mistral).save(file := Path(folder, "tokenizer.json"), force=True)
        model = json.loads(file.read_text(encoding="utf-8"))["model"]
    merges = [tuple(it.split(" ") if isinstance(it, str) else it) for it in model["merges"]]
    bpe = {"vocab": model["vocab"], "merges": merges}

    def ids(tokenizer: Any, text: str) -> Any:
        return tokenizer(text)["input_ids"]

    def labels(tokenizer: Any, text: str) -> Any:
        return tokenizer(text, text_target=text)["labels"]

    works: Works = {"one line": (ids, lines), "with `text_target`": (labels, lines)}
    languages = {"src_lang": "en_XX", "tgt_lang": "ro_RO"}
    yield "mBART", transformers.MBartTokenizer(vocab=list(scores), **languages), works
    mbart = transformers.MBart50Tokenizer(vocab=list(scores), **languages)
    yield "mBART-50", mbart, works
    yield "NLLB", transformers.NllbTokenizer(**bpe, src_lang="eng_Latn", tgt_lang="fra_Latn"), works
    yield (
        "SeamlessM4T",
        transformers.SeamlessM4TTokenizer(**bpe, extra_special_tokens=["__eng__", "__fra__"]),
        works,
    )

    def infilled(tokenizer: Any, text: str) -> Any:
        return ids(tokenizer, f"{text}<FILL_ME>{text}"), ids(tokenizer, text)

    def spoken(tokenizer: Any, text: str) -> Any:
        tokenizer.set_prefix_tokens(language=["en", "fr", "de"][len(text) % 3])
        return ids(tokenizer, text)

    def beside(tokenizer: Any, text: str) -> Any:
        return ids(mbart, text), ids(tokenizer, text)

    yield "Code Llama", transformers.CodeLlamaTokenizer(**bpe), {"infilling, then a line": (infilled, lines)}
    whisper = transformers.AutoTokenizer.from_pretrained("openai/whisper-tiny")
    yield "Whisper", whisper, {"a language, then a line": (spoken, lines)}
    yield "XLM-R", xlm, {"in turn with a stock mBART-50": (beside, lines)}


def serving(texts: list[str], lines: list[str]) -> Case:
    stock = transformers.AutoTokenizer.from_pretrained(CHAT_MODEL)
    short, long = stock(lines)["input_ids"], stock(texts[:32])["input_ids"]
    arrays = [stock(it, padding=True, return_tensors="np")["input_ids"] for it in races.batches(lines, 32)]

    def chats(contents: list[str], size: int) -> list[Any]:
        messages = [{"role": ["user", "assistant"][at % 2], "content": it} for at, it in enumerate(contents)]
        return races.batches(messages, size)

    def chat(tokenizer: Any, messages: Any) -> Any:
        return tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]

    def streamed(tokenizer: Any, ids: list[int]) -> Any:
        is_ours = type(backend := tokenizer.backend_tokenizer) is not tokenizers.Tokenizer
        stream = tokenizers.decoders.DecodeStream() if is_ours else STOCK_STREAM()
        step = stream.step if is_ours else STOCK_STEP.__get__(stream)
        return [step(backend, id) for id in ids]

    works: Works = {
        "`encode`, one line": (lambda it, text: it.encode(text), lines),
        "`decode`, one line": (lambda it, ids: it.decode(ids), short),
        "`decode`, 4 KB": (lambda it, ids: it.decode(ids), long),
        "`batch_decode`, 32 padded lines": (lambda it, ids: it.batch_decode(ids, True), arrays),
        "`DecodeStream`, 4 KB": (streamed, long[:8]),
        "`apply_chat_template`, 4 lines": (chat, chats(lines, 4)),
        "the same, as text": (
            lambda it, given: it.apply_chat_template(given, tokenize=False),
            chats(lines, 4),
        ),
        "`apply_chat_template`, 16 times 4 KB": (chat, chats(texts[:32], 16)),
    }
    return "SmolLM2", stock, works


def main(corpus: str, mistral: str) -> None:
    races.use_one_core()
    warnings.filterwarnings("ignore", "control pieces")
    transformers.logging.set_verbosity_error()
    texts = races.documents(corpus)[:100]
    lines = races.lines(texts)[:320]
    print("| tokenizer | call | tok | stock | ratio | target |\n|---|---|--:|--:|--:|--:|")
    for name, stock, works in [*translators(mistral, lines), serving(texts, lines)]:
        both = [accelerate(copy.deepcopy(stock)), stock]
        for work, (call, inputs) in works.items():
            assert all(call(both[0], given) == call(stock, given) for given in inputs[:20]), (name, work)
            times = races.best([(call.__get__(it), inputs) for it in both], 3)
            cells = " | ".join(f"{time / len(inputs) * 1e6:.1f} µs" for time in times)
            print(f"| {name} | {work} | {cells} | {races.verdict(times[1] / times[0], 1)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
