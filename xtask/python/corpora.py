"""Builds english.txt, code.txt and multi.txt from unpacked packages: corpora.py ROOT OUT [MEGABYTES]

With `mixed` as the last argument it builds mixed.txt instead, which has 1 GB of all three kinds, most of it Linux's sources.

Paragraphs and source files are deduplicated, then shuffled in blocks with a fixed seed, so any prefix of a
corpus is a fair sample of it. A package that isn't under ROOT contributes nothing.
"""

import gzip
import html
import random
import re
import sys
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT, OUT = Path(sys.argv[1]), Path(sys.argv[2])
KERNEL = "usr/share/doc/linux-doc-6.1/html/_sources"


def read(*patterns: str) -> Iterator[str]:
    for pattern in patterns:
        for path in sorted(ROOT.glob(pattern)):
            if path.is_file() and not path.is_symlink():
                data = path.read_bytes()
                if path.suffix in (".gz", ".dz"):
                    data = gzip.decompress(data)
                yield data.decode("utf-8", "ignore")


def paragraphs(texts: Iterable[str]) -> Iterator[str]:
    return (" ".join(p.split()) for text in texts for p in re.split(r"\n\s*\n", text))


def handbook(*languages: str) -> Iterator[str]:
    for page in read(*(f"usr/share/doc/debian-handbook/html/{name}/*.html" for name in languages)):
        yield html.unescape(re.sub(r"<[^>]*>", "", page.replace("</div>", "\n\n")))


def manpages(*languages: str) -> Iterator[str]:
    for page in read(*(f"usr/share/man/{name}/man*/*.gz" for name in languages)):
        page = re.sub(r"(?m)^[.'].*", "", page)  # roff requests, then roff escapes
        yield re.sub(r"\\(f\(..|f\[\w*\]|f.|\(..|[&%,/:|^ e])", "", page).replace("\\-", "-")


def dictionary() -> Iterator[str]:
    for text in read("usr/share/dictd/gcide.dict.dz"):  # drop pronunciations and source tags
        yield re.sub(r"\\[^\\\n]*\\|\[[^\]]*\]|[{}]", "", text)


def is_prose(p: str) -> bool:
    return len(p) >= 80 and len(re.findall(r"[A-Za-z ]", p)) >= 0.9 * len(p)


def is_foreign(p: str) -> bool:
    """Whether about a third or more of the bytes are not ASCII."""
    return len(p) >= 20 and len(p.encode("ascii", "ignore")) <= 0.67 * len(p.encode())


def rst() -> list[str]:
    return [*read(f"{KERNEL}/**/*.txt", "usr/share/doc/python3.11/html/_sources/**/*.txt")]


def code(go: str) -> Iterator[str]:
    """`go` matches the folders of Go's library to take."""
    sources = read(
        "usr/lib/python3.11/**/*.py",
        "usr/include/c++/12/**/*.h",
        f"usr/share/go-1.19/src/{go}/**/*.go",
        "usr/include/eigen3/**/*.h",
        "maxtext/**/*.py",
    )
    return (source for source in sources if len(source) < 200_000)


def blocks(items: Iterable[str], size: int) -> list[str]:
    unique = list(dict.fromkeys(items))
    return ["\n".join(unique[i : i + size]) + "\n" for i in range(0, len(unique), size)]


def write(name: str, parts: list[str], megabytes: int) -> None:
    random.Random(0).shuffle(parts)
    data = "".join(parts).encode()[: megabytes * 10**6]
    (OUT / name).write_bytes(data[: data.rindex(b"\n") + 1])


def three(megabytes: int | None = None) -> None:
    docs, italian = rst(), set(read(f"{KERNEL}/translations/it_IT/**/*.txt"))
    english = paragraphs([*(text for text in docs if text not in italian), *handbook("en-US"), *dictionary()])
    write("english.txt", blocks(filter(is_prose, english), 16), megabytes or 32)
    write("code.txt", blocks(code("[degimnt]*"), 1), megabytes or 20)

    translations = handbook("ar-MA", "fa-IR", "el-GR", "ru-RU", "ja-JP", "ko-KR", "zh-CN", "vi-VN")
    scripts = paragraphs([*translations, *manpages("zh_CN", "ja", "ru", "uk"), *docs])
    german = [p for p in paragraphs(manpages("de")) if len(p) >= 80 and not p.isascii()]
    write("multi.txt", blocks([*filter(is_foreign, scripts), *german[:5000]], 16), megabytes or 16)


def kernel_sources() -> Iterator[str]:
    """Without the documentation, which is in the prose."""
    with tarfile.open(ROOT / "usr/src/linux-source-6.1.tar.xz", "r|xz") as archive:
        for member in archive:
            if (
                member.isfile()
                and "/Documentation/" not in member.name
                and (file := archive.extractfile(member))
            ):
                yield file.read().decode("utf-8", "ignore")


def mixed() -> None:
    prose = paragraphs([*rst(), *handbook("*"), *dictionary(), *manpages("*")])
    # The largest files are generated lists of registers, which say little about text.
    sources = [*code("*"), *(source for source in kernel_sources() if len(source) < 2_000_000)]
    write("mixed.txt", blocks(prose, 16) + blocks(sources, 1), 1000)


if __name__ == "__main__":
    if sys.argv[3:] == ["mixed"]:
        mixed()
    else:
        three(*map(int, sys.argv[3:]))
