"""Chunks Markdown and Python files with tok and its peers, and prints their bad cuts, fullness and speed.

The arguments are a tokenizer.json and folders of Markdown. markdown-it and Python's own parser judge the cuts.
"""

import ast
import bisect
import gzip
import itertools
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import chonkie
import semantic_text_splitter as text_splitter
import tokenizers
import tree_sitter_python
from markdown_it import MarkdownIt

import tok

BUDGET = 256
Spans = Iterator[tuple[str, int, int]]
"""A kind of bad cut, and the first and last line (from 0) of what it divides."""
Chunker = Callable[[str], list[str]]


def markdown_spans(text: str) -> Spans:
    lines = text.split("\n")
    kinds = {
        "fence": "code block",
        "code_block": "code block",
        "table_open": "table",
        "list_item_open": "item",
    }
    for token in MarkdownIt().enable("table").parse(text):
        if token.map and token.type in kinds:
            yield kinds[token.type], token.map[0], token.map[1] - 1
        elif token.map and token.type == "heading_open":
            following = (at for at in range(token.map[1], len(lines)) if lines[at].strip())
            yield "after a heading", token.map[0], next(following, token.map[0])


def python_spans(text: str) -> Spans:
    lines = text.split("\n")
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield "function or class", node.lineno - 1, (node.end_lineno or 0) - 1
            first = min(it.lineno for it in [node, *node.decorator_list]) - 1
            while first and lines[first - 1].lstrip().startswith("#"):
                first -= 1
            if first < node.lineno - 1:
                yield "after a comment or decorator", first, node.lineno - 1


def bad_cuts(text: str, chunks: list[str], spans: Spans, count: Callable[[str], int]) -> Iterator[str]:
    """A cut is bad if it is among the words of something that would fit, or of a line that would."""
    assert "".join(chunks) == text, "the chunks don't join to the text"
    cuts, lines = list(itertools.accumulate(map(len, chunks))), text.split("\n")
    starts = [0, *itertools.accumulate(len(line) + 1 for line in lines)]
    in_line = (("in a line", at, at) for at in range(len(lines)))
    for kind, first, last in itertools.chain(spans, in_line):
        part = text[starts[first] : starts[last + 1]].rstrip()
        begin, end = starts[first] + len(part) - len(part.lstrip()), starts[first] + len(part)
        if kind.startswith("after"):
            end = min(end, starts[last] + len(lines[last]) - len(lines[last].lstrip()) + 1)
        inside = bisect.bisect_left(cuts, end) - bisect.bisect_right(cuts, begin)
        if inside > 0 and count(part) <= BUDGET:
            yield from [kind] * inside


def compare(
    name: str, texts: list[str], chunkers: dict[str, Chunker], kinds: list[str], reference: Any
) -> None:
    def count(text: str) -> int:
        return len(reference.encode(text, add_special_tokens=False))

    spans, size = (
        markdown_spans if name == "Markdown" else python_spans,
        sum(len(it.encode()) for it in texts),
    )
    print(
        f"\n| {name}, {len(texts)} files, {size / 1e6:.1f} MB | {' | '.join(kinds)} | too long | full | MB/s |"
    )
    print("|---" + "|--:" * (len(kinds) + 3) + "|")
    for who, chunker in chunkers.items():
        start = time.perf_counter()
        chunked = list(map(chunker, texts))
        seconds = time.perf_counter() - start
        bad = [
            it
            for text, chunks in zip(texts, chunked, strict=True)
            for it in bad_cuts(text, chunks, spans(text), count)
        ]
        counts = [count(chunk) for chunks in chunked for chunk in chunks]
        cells = [*map(bad.count, kinds), sum(it > BUDGET for it in counts)]
        fullness = sum(counts) / len(counts) / BUDGET
        print(f"| {who} | {' | '.join(map(str, cells))} | {fullness:.0%} | {size / seconds / 1e6:.2f} |")


def main(file: str, *folders: str) -> None:
    reference = tokenizers.Tokenizer.from_file(file)
    recursive = chonkie.RecursiveChunker(reference, BUDGET)
    splitters = {
        "markdown": text_splitter.MarkdownSplitter.from_huggingface_tokenizer(reference, BUDGET, trim=False),
        "code": text_splitter.CodeSplitter.from_huggingface_tokenizer(
            tree_sitter_python.language(), reference, BUDGET, trim=False
        ),
    }

    def chunkers(structure: Any) -> dict[str, Chunker]:
        ours = tok.load(file)
        return {
            "tok": lambda text: [it.text for it in ours.chunks(text, BUDGET, structure=structure)],
            "text-splitter": splitters[structure].chunks,
            "chonkie": lambda text: [it.text for it in recursive.chunk(text)],
        }

    files = [it for folder in folders for it in sorted(Path(folder).rglob("*.md*")) if it.is_file()]
    pages = [
        gzip.decompress(it.read_bytes()).decode() if it.suffix == ".gz" else it.read_text() for it in files
    ]
    kinds = ["after a heading", "code block", "table", "item"]
    compare("Markdown", [it for it in pages if it.strip()], chunkers("markdown"), kinds, reference)
    modules = [it.read_text() for it in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-m]*.py"))]
    kinds = ["function or class", "after a comment or decorator", "in a line"]
    compare("Python", modules, chunkers("code"), kinds, reference)


if __name__ == "__main__":
    main(*sys.argv[1:])
