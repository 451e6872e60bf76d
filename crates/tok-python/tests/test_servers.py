"""The plug-ins for vLLM and SGLang, and what importing tok loads."""

import os
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

GROUPS = {"VLLM": "vllm.general_plugins", "SGLANG": "sglang.srt.plugins"}


def printed(script, **variables):
    environment = {**os.environ, **variables}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip()


def test_importing_tok_or_an_unasked_plug_in_imports_no_other_library():
    script = "import sys, tok, tok.tiktoken, tok._servers as it; it.vllm(); it.sglang(); "
    modules = printed(script + "tok.load('r50k_base').encode_batch(iter('ab')).tolist(); print(*sys.modules)")
    others = {"tokenizers", "transformers", "tiktoken", "vllm", "pyarrow", "polars", "pandas", "datasets"}
    assert not others & set(modules.split())


@pytest.mark.parametrize("server", GROUPS)
@pytest.mark.parametrize(
    ("name", "value", "acts"), [("TOK_{}", "1", 1), ("{}_PLUGINS", "a,tok", 1), ("{}_PLUGINS", "token", 0)]
)
def test_the_plug_in_acts_on_request(monkeypatch, server, name, value, acts):
    calls = []
    monkeypatch.setattr("tok.transformers.patch", lambda: calls.append(1))
    monkeypatch.setenv(name.format(server), value)
    [plug_in] = entry_points(group=GROUPS[server], name="tok")
    plug_in.load()()
    assert len(calls) == acts


@pytest.mark.parametrize("server", GROUPS)
def test_the_switch_puts_tok_on_a_list_of_plug_ins(server):
    switch, listed = f"TOK_{server}", f"{server}_PLUGINS"
    script = f"import os; print(os.environ.get('{listed}'))"
    assert printed(script, **{switch: "1", listed: "other"}) == "other,tok"
    assert printed(script, **{switch: "1", listed: "tok,other"}) == "tok,other"
    assert printed(script, **{listed: "other"}) == "other"
    # With no list all plug-ins load, and making one would turn the others off.
    assert printed(script, **{switch: "1"}) == "None"
