"""The manual's snippets hold their own assertions. Those of the release must still hold too."""

import pytest
import snippets


@pytest.mark.parametrize("revision", [None, snippets.RELEASE])
def test_the_snippets_run(revision, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    snippets.run("python.md", with_ray=False, revision=revision)
    # It reads the shards that the first page wrote.
    snippets.run("packing.md", with_ray=False, revision=revision)
