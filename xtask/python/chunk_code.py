"""Chunks source files with the `tok` command, and lets tree-sitter's parsers judge the cuts and the names.

The arguments are the command, and then LANGUAGE=FOLDER for each folder of real files. It fails if one cut in 100
divides a definition that would fit in a chunk.
"""

import bisect
import importlib
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tree_sitter

BUDGET = 256
MOST_FILES = 400
"""From each folder, evenly spread."""
DEFINITIONS = {
    "rust": "function_item impl_item struct_item enum_item union_item trait_item mod_item macro_definition",
    "c": "function_definition struct_specifier enum_specifier union_specifier",
    "javascript": "function_declaration generator_function_declaration class_declaration method_definition "
    "function_expression arrow_function",
    "go": "function_declaration method_declaration type_declaration",
    "java": "class_declaration interface_declaration enum_declaration record_declaration method_declaration "
    "constructor_declaration",
    "bash": "function_definition",
}
ENDINGS = {"rust": ".rs", "c": ".c", "javascript": ".js", "go": ".go", "java": ".java", "bash": ".sh"}


@dataclass
class Definition:
    start: int
    end: int
    name: str | None


def name_of(node: Any) -> str | None:
    """Only that of a function. In C it is the innermost declarator."""
    if not any(it in node.type for it in ["function", "method", "constructor"]):
        return None
    name = node.child_by_field_name("name")
    while node := node.child_by_field_name("declarator"):
        name = node
    return name.text.decode() if name else None


def definitions(node: Any, kinds: list[str]) -> Iterator[Definition]:
    """Those of several lines, with their attributes."""
    nodes = [node]
    while nodes:
        node = first = nodes.pop()
        if node.start_point.row == node.end_point.row:
            continue
        nodes += node.named_children
        if node.type in kinds:
            while first.prev_sibling and first.prev_sibling.type == "attribute_item":
                first = first.prev_sibling
            yield Definition(first.start_byte, node.end_byte, name_of(node))


def run(tok: str, command: list[str], texts: list[bytes]) -> list[Any]:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps({"text": text.decode()}) + "\n" for text in texts)
        file.flush()
        printed = subprocess.check_output(
            [tok, *command, "-t", "cl100k_base", "--output", "jsonl", file.name]
        )
    return [json.loads(line) for line in printed.splitlines()]


def sources(folder: Path, language: str) -> list[bytes]:
    files = [it for it in sorted(folder.rglob("*")) if it.is_file() and not it.is_symlink()]
    is_script = (b"#!/bin/sh", b"#! /bin/sh", b"#!/bin/bash", b"#!/usr/bin/env bash")
    chosen = [
        it
        for it in files
        if it.suffix == ENDINGS[language] or language == "bash" and it.read_bytes().startswith(is_script)
    ]
    texts = (it.read_bytes() for it in chosen[:: len(chosen) // MOST_FILES + 1])
    return [it for it in texts if it.strip() and it.decode(errors="ignore").encode() == it]


def judge(tok: str, language: str, texts: list[bytes]) -> Counter[str]:
    grammar = importlib.import_module(f"tree_sitter_{language}").language()
    parser, kinds = tree_sitter.Parser(tree_sitter.Language(grammar)), DEFINITIONS[language].split()
    chunks: list[list[Any]] = [[] for _ in texts]
    for chunk in run(tok, ["chunk", "--structure", "code", "--max-tokens", str(BUDGET)], texts):
        chunks[chunk["document"]].append(chunk)

    tally: Counter[str] = Counter()
    divided: list[tuple[bytes, set[tuple[int, int]]]] = []
    for document, (text, own) in enumerate(zip(texts, chunks, strict=True)):
        tally.update(files=1, bytes=len(text), cuts=len(own) - 1, tokens=sum(it["count"] for it in own))
        starts = [it["start"] for it in own]
        for it in definitions(parser.parse(text).root_node, kinds):
            inside = range(bisect.bisect_right(starts, it.start), bisect.bisect_left(starts, it.end))
            if inside:
                whole_lines = text[text.rfind(b"\n", 0, it.start) + 1 : it.end]
                divided.append((whole_lines, {(document, at) for at in inside}))
            for at in inside if it.name else []:
                tally.update(inside=1, named=any(it.name in title for title in own[at]["headings"]))
    counts = run(tok, ["encode"], [text for text, _ in divided])
    fitting = [cuts for (_, cuts), found in zip(divided, counts, strict=True) if len(found["ids"]) <= BUDGET]
    tally["bad"] = len(set().union(*fitting))
    return tally


def main(tok: str, *folders: str) -> None:
    texts: dict[str, list[bytes]] = {}
    for language, folder in (it.split("=", 1) for it in folders):
        texts.setdefault(language, []).extend(sources(Path(folder), language))
    print("\n| language | files | MB | cuts | divide a definition that fits | name their function | full |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    worst = 0.0
    for language, own in texts.items():
        it = judge(tok, language, own)
        share, fullness = it["bad"] / it["cuts"], it["tokens"] / (it["cuts"] + it["files"]) / BUDGET
        worst = max(worst, share)
        print(
            f"| {language} | {it['files']} | {it['bytes'] / 1e6:.1f} | {it['cuts']:,} | {it['bad']} ({share:.2%}) "
            f"| {it['named'] / it['inside']:.1%} | {fullness:.0%} |"
        )
    if worst >= 0.01:
        sys.exit(f"{worst:.1%} of one language's cuts are bad, and the target is under 1%")


if __name__ == "__main__":
    main(*sys.argv[1:])
