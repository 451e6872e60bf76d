"""Prints a spaCy language's tokenizer rules as a rule file for `tok words`: spacy_rules.py de > de.json"""

import json
import re
import sys
from typing import Any

import spacy
from spacy.lang.tokenizer_exceptions import URL_MATCH
from spacy.symbols import ORTH
from spacy.tokenizer import Tokenizer


def pattern(method: Any) -> str:
    """The pattern behind a compiled regex's `match`."""
    regex = method.__self__
    return ("(?i)" if regex.flags & re.IGNORECASE else "") + regex.pattern


def export(language: str) -> dict[str, Any]:
    nlp = spacy.blank(language)
    tokenizer, defaults = nlp.tokenizer, nlp.Defaults
    if not isinstance(tokenizer, Tokenizer):
        sys.exit(f"spaCy doesn't tokenize {language!r} by rules")
    urls = tokenizer.url_match
    return {
        "prefixes": list(defaults.prefixes or []),
        "suffixes": list(defaults.suffixes or []),
        "infixes": list(defaults.infixes or []),
        "token_match": pattern(tokenizer.token_match) if tokenizer.token_match else None,
        "url_match": urls is not None and (urls == URL_MATCH or pattern(urls)),
        "exceptions": {text: [token[ORTH] for token in tokens] for text, tokens in tokenizer.rules.items()},
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(json.dumps(export(sys.argv[1]), indent=1))
