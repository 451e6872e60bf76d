"""The manual's snippets hold their own assertions."""

import snippets


def test_the_snippets_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    snippets.run("python.md", with_ray=False)
    # It reads the shards that the first page wrote.
    snippets.run("packing.md", with_ray=False)
