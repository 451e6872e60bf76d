"""The Python snippets of the manual, and the files that they read."""

import gzip
import json
import re
import subprocess
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"
RELEASE = "5390bce613d1e00c73fa54adf48f17bf2a70e8bc"


def text_of(page, revision):
    if revision is None:
        return (DOCS / page).read_text()
    return subprocess.check_output(["git", "show", f"{revision}:docs/{page}"], cwd=DOCS, text=True)


def run(page, *, with_ray, revision=None):
    """Runs either the snippets that need Ray or the others, in order and in the current folder."""
    Path("corpus").mkdir(exist_ok=True)
    for name in "ab":
        lines = (json.dumps({"text": f"Document {number} of {name}."}) + "\n" for number in range(100))
        Path(f"corpus/{name}.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode()))
    messages = [{"role": "user", "content": "Hi there"}, {"role": "assistant", "content": "Hello"}]
    Path("dialogues.jsonl").write_text(json.dumps({"messages": messages}))

    blocks = re.findall(r"^```python\n(.*?)^```", text_of(page, revision), re.MULTILINE | re.DOTALL)
    chosen = [block for block in blocks if bool(re.search(r"\bray\b", block)) == with_ray]
    assert chosen
    names = {"__name__": "__main__"}
    for block in chosen:
        exec(compile(block, page, "exec"), names)  # noqa: S102
