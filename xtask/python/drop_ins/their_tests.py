"""Runs a library's own tests on tok, and fails if one that doesn't pass there passes on the library itself.

The arguments are `transformers` or `tiktoken`, the folder of tests from its source distribution, and `all` or `some`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

SAMPLE = "The first line of a sample, with naïve 日本語 in it.\n\nA second one follows, and it's longer.\n"
SOME = "Bert and not Roberta and (call or encode or decode or pad or trunc or chat or mask or offsets)"
"""Those of transformers' tests that are about the calls that tok answers, for one family."""


def faults(folder: Path, tests: list[str], on_tok: bool) -> dict[str, list[str]]:
    """Each test's failures, errors and skips, of which subtests may have several."""
    report, environment = folder / "report.xml", {**os.environ, "ON_TOK": "1" * on_tok}
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"--junitxml={report}", *tests]
    run = subprocess.run(command, cwd=folder, env=environment, stdout=sys.stderr, check=False)
    assert run.returncode in (0, 1), "pytest couldn't run the tests"
    outcomes = {}
    for case in ElementTree.parse(report).iter("testcase"):
        _, module, *owner = case.attrib["classname"].split(".")
        name = "::".join([f"tests/{module}.py", *owner, case.attrib["name"]])
        outcomes[name] = [it.tag for it in case if it.tag in ("failure", "error", "skipped")]
    return outcomes


def run(library: str, source: Path, folder: Path, extent: str) -> None:
    tests = Path(shutil.copytree(source, folder / "tests"))
    (tests / "__init__.py").touch()
    if library == "tiktoken":
        (folder / "tiktoken.py").write_text(
            "import sys, tok.tiktoken\nsys.modules[__name__] = tok.tiktoken\n"
        )
        ours = faults(folder, ["tests"], True)
        # tiktoken itself would have to download its ranks, and all of its tests pass on it.
        assert not any(ours.values()), ours
        print(f"all {len(ours)} tests pass")
        return
    (tests / "fixtures").mkdir(exist_ok=True)
    (tests / "fixtures/sample_text.txt").write_text(SAMPLE, encoding="utf-8")
    shutil.copy(Path(__file__).with_name("families.py"), tests / "test_families.py")
    ours = faults(folder, ["tests/test_families.py", *(["-k", SOME] if extent == "some" else [])], True)
    others = [name for name, found in ours.items() if found]
    theirs = faults(folder, others, False) if others else {}
    lost = [name for name, found in theirs.items() if found != ours[name]]
    assert not lost, f"these end otherwise on the stock backend: {lost}"
    assert len(others) < len(ours) / 2, "most tests don't pass on either backend"
    print(
        f"{len(ours) - len(others)} tests pass; the other {len(others)} fail or are skipped on the stock backend too"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        run(sys.argv[1], Path(sys.argv[2]), Path(temporary), sys.argv[3])
