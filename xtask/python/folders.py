"""What transformers' AutoTokenizer makes of folders.

Usage: folders.py TEXTS FOLDER...
Prints a line of JSON for each folder. In one that holds a file called FILE_WINS, the ids are those of the class that
leaves tokenizer.json's stages alone. One with a file called SOURCE must have the class of the folder that it names.
"""

import json
import sys
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, TokenizersBackend


def describe(folder: Path, texts: list[str]) -> dict[str, Any]:
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if (folder / "SOURCE").exists():
        source = AutoTokenizer.from_pretrained((folder / "SOURCE").read_text(), trust_remote_code=False)
        if type(source) is not type(tokenizer):
            raise TypeError(f"the class {type(source)} has become {type(tokenizer)}")
    encoder = TokenizersBackend.from_pretrained(folder) if (folder / "FILE_WINS").exists() else tokenizer
    added = sorted(tokenizer.added_tokens_decoder.items())
    tokens = [token.content for _, token in added[:40] + added[40:][-40:]]
    texts = texts + [f"a {token} b{token}c {token.upper()}" for token in tokens]
    pair = encoder(texts[0], texts[1], return_token_type_ids=True)
    templates = tokenizer.chat_template or {}
    return {
        "texts": texts,
        "ids": [encoder(text).input_ids for text in texts],
        "facts": {
            "pair": pair.input_ids,
            "pair_type_ids": pair.token_type_ids,
            "roles": {role: str(token) for role, token in tokenizer.special_tokens_map.items()},
            "special_ids": sorted(set(tokenizer.all_special_ids)),
            "max_length": tokenizer.model_max_length if tokenizer.model_max_length < 1e10 else None,
            "sides": [tokenizer.padding_side, tokenizer.truncation_side],
            "chat_templates": {"default": templates} if isinstance(templates, str) else templates,
        },
    }


def main() -> None:
    texts = json.loads(Path(sys.argv[1]).read_text())
    for folder in sys.argv[2:]:
        try:
            answer = {"Ok": describe(Path(folder), texts)}
        except Exception as error:  # noqa: BLE001 (it fails that folder's check, and no other)
            print(json.dumps({"Err": repr(error)}))
        else:
            print(json.dumps(answer))


if __name__ == "__main__":
    main()
