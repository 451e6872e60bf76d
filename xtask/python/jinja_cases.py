"""Small templates that try every filter, test, string method and operator, each with what jinja2 makes of it.

Prints a JSON line for each: the "template", and its "text", which is null if jinja2 raises.
"""

import itertools
import json
import re
import warnings
from collections.abc import Iterator

from transformers.utils.chat_template_utils import _compile_jinja_template

ENVIRONMENT = _compile_jinja_template("").environment
# docs/chat.md lists these as refused.
UNSUPPORTED = {"random", "striptags", "urlize", "wordwrap", "encode", "maketrans", "translate"}

STRINGS = [
    *("''", "'a'", "'é a'", "' A b  c\\n'", "'a,b,,é,'", "'x\\ny\\n\\nz\\r\\n'", '"it\'s <b>&\\"2nd\\""'),
    *(
        "'ΟΔΟΣ ßǆ İ'",
        "'日本語 🦀'",
        "'\\u001c\\u00a0q\\u200b\\u2028'",
        "'-12'",
        "' 1_0.5 '",
        "'²'",
        "'Ab Cd'",
    ),
    *("'a\\tb'", "'%s'"),
]
OTHERS = [
    *("missing", "none", "true", "0", "7", "-3", "2.5", "-0.125", "1e21", "1234567", "[]", "[3, 1, 2, 1]"),
    *("['b', 'A', 'a', 'é']", "(1, 'a')", "[[1, 2], [0, 5]]", "{}", "{'b': 1, 'A': 3, 'a': 2}"),
    "[{'n': 'x', 'v': 2}, {'n': 'X', 'v': 1}, {'n': 'a', 'v': 2, 'w': none}]",
]
FILTER_ARGUMENTS = {
    "attr": ["'a'"],
    "batch": ["2", "3, 'x'"],
    "center": ["6", "7"],
    "d": ["1"],
    "default": ["'x'", "'x', true"],
    "dictsort": ["true", "by='value'", "reverse=true"],
    "filesizeformat": ["true"],
    "float": ["1.5"],
    "format": ["1", "'a', 2"],
    "groupby": ["'v'", "'n'", "'w', 0", "'n', case_sensitive=true"],
    "indent": ["2, true", "'>', blank=true", "1, true, true"],
    "int": ["9", "base=16"],
    "join": ["', '", "'-', attribute='n'", "0"],
    "map": ["'upper'", "attribute='v'", "attribute='w', default=1", "'replace', 'a', 'b'", "attribute='0'"],
    "max": ["true", "attribute='v'"],
    "min": ["true", "attribute='v'"],
    "reject": ["'odd'", "'in', ['a', 1]"],
    "rejectattr": ["'w'", "'v', '>', 1"],
    "replace": ["'a', 'é'", "'', '-'", "',', 1, 2"],
    "round": ["1", "2", "-1", "0, 'ceil'", "1, 'floor'"],
    "select": ["'string'", "'equalto', 1"],
    "selectattr": ["'w', 'defined'", "'n', 'eq', 'x'"],
    "slice": ["2", "3, 0"],
    "sort": ["true", "case_sensitive=true", "attribute='v,n'"],
    "sum": ["'v'", "start=[]"],
    "tojson": ["true", "indent=2", "indent='\\t', sort_keys=true", "separators=(',', ':')", "indent=0"],
    "trim": ["'a,'"],
    "truncate": ["5, leeway=0", "5, true, '~', 0"],
    "unique": ["true", "attribute='n'"],
    "xmlattr": ["false"],
}
METHOD_ARGUMENTS = [
    *("", "'a'", "''", "' '", "','", "8", "7, 'é'", "'a', 2", "'', 99", "'a', -2, 9", "',', 1", "none, 1"),
    *("'a', 'é'", "'', '-', 2", "('x', 'é')", "['p', 'q']", "{'a': 1}"),
]
OPERANDS = ["missing", "none", "true", "0", "7", "-3", "2.5", "'é a'", "'a'", "[7, 'a']", "(7,)", "{'a': 1}"]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "~", "==", "!=", "<", ">=", "in", "not in", "and", "or"]
PERCENTS = [
    "s",
    "r",
    "a",
    "d",
    "i",
    "5s",
    "-5s",
    ".1s",
    "05d",
    "+d",
    ".3d",
    "x",
    "#X",
    "o",
    "f",
    "8.2f",
    "e",
    "g",
    "c",
]
SPECS = [
    "",
    "!r",
    "!s:>6",
    ":^7",
    ":*<6",
    ":06",
    ":+",
    ":,",
    ":_x",
    ":#b",
    ":.2",
    ":.2f",
    ":.1e",
    ":.3g",
    ":.0%",
    ":d",
]
STATEMENTS = r"""
{{ 'é a'['é a'.find('a'):] }}
{{ '%(a)s %%' % {'a': 1} }}{{ '%s-%s' % (1, 'é') }}{{ '%*d' % (4, 2) }}
{{ '{1}{0}{{}}{a[b]}{a.b}'.format(1, 2, a={'b': 3}) }}
{{ '<' + '<'|safe + '&' }}{{ '<' ~ '<'|safe }}{{ ('<'|safe|trim) + '>' }}
{% autoescape true %}<{{ '<' }}{{ '<'|safe }}{% endautoescape %}{{ '<' }}
{% set d = {'items': 1, 'a': [2]} %}{{ d.items is callable }}{{ d['items'] }}{{ d['keys'] is defined }}{{ -d.a[0] }}
{{ {'a': 1}.get('b') }}{{ {'a': 1}.get('b', 2) }}{{ {'a': 1}.values()|list }}{{ [1, 2, 1].count(1) }}{{ [1, 2].index(2) }}
{% set a = [1] %}{{ a.append(2) }}
{% set a = 1 %}{% for i in [1, 2] %}{{ a }}{% set a = a + i %}{{ a }}{% endfor %}{{ a }}
{% for i in [1, 2] %}{% if i == 1 %}{% set b = 5 %}{% endif %}[{{ b }}]{% endfor %}
{% macro f() %}[{{ x }}{{ y }}]{% endmacro %}{% set y = 2 %}{% for x in [1] %}{{ f() }}{% endfor %}
{% macro f(n) %}{% set m = n %}{% if n %}{{ f(n - 1) }}{% endif %}{{ m }}{% endmacro %}{{ f(3) }}
{% macro f(a, b=a) %}{{ b }}{{ varargs }}{{ kwargs }}{% endmacro %}{{ f(1) }}{{ f(1, 2, 3, c=4) }}
{% macro f(a) %}{% endmacro %}{{ f(1, 2) }}
{% set ns = namespace(on=true) %}{% for i in range(5) if ns.on %}{{ i }}{% set ns.on = i < 2 %}{% endfor %}
{% for i in range(6) if i is odd %}{{ [loop.index, loop.last, loop.revindex, loop.length, loop.previtem, loop.nextitem] }}{% endfor %}
{% for i in [1, 1, 2] %}{{ loop.changed(i) }}{{ loop.first }}{% for j in [1] %}{{ loop.index }}{% endfor %}{{ loop.index0 }}{% endfor %}
{% set g = [1, 2]|select %}{{ g|list }}{{ g|list }}{{ 'yes' if []|select }}
{% set ns = namespace(a='x', l=[1]) %}{% set b, c = ns.a, ns.l %}{% set ns.a = ns.a + 'y' + ns.a %}{% set ns.l = ns.l + ns.l %}{{ [b, c, ns.a, ns.l] }}
{% for k, v in [{'a': 1}]|groupby('a') %}{{ k }}{{ v }}{% endfor %}{{ ([{'a': 1}]|groupby('a'))[0].grouper }}
{{ dict(a=1, **{'b': 2}) }}{{ dict([('a', 1)], a=2) }}{{ {1: 2, 1.0: 3, none: 4}|tojson }}{{ range(9, 0, -4)|list }}
{{ missing.a }}
{{ none.a }}{{ none['a'] }}{{ [1][5] }}{{ 'a'.b }}
{{ '\x41\u00e9\101\n\\' }}{{ 1_000 }}{{ 0.1 + 0.2 }}{{ 1e16 }}{{ 1e-5 }}{{ True }}{{ None }}
{% generation %}{% set a = 1 %}{{ a }}{% endgeneration %}{{ a }}{{ '{% generation %}' }}
{% set a = 1, 2 %}{{ a }}{{ (1,) }}{{ () }}{{ ((1, 2), [3]) }}
{% if 0: %}a{% elif 0 :%}b{% else: -%} c{% endif %}{% for a in 'xy': %}{{ a }}{% endfor %}{% macro f(): %}d{% endmacro %}{{ f() }}
{% if 1 %}{% endif: %}
{% for a in 1, 2 %}{{ a }}{% endfor %}{% for a, b in (1, 2), [3, 4] if a > 1: %}{{ b }}{% endfor %}{% for a in '\x41','\x42' %}{{ a }}{% endfor %}
{{ 1, 2 }}{{ 1, }}{{-+1, +2-}}{% if 0, %}a{% endif %}{{ 'a' if 0 else 'b', 'c' }}
{{ +1 }}{{ +true }}{{ 2 * +3 }}{{ 1 + +2 }}{{ 1 - +2.5 }}{{ +-3|abs }}{{ [+1][+0] + 1 }}{{ +1 if +0 else +2 }}{{ {'in': 1}.in + 1 }}
{{ +'a' }}
{% for a in [1, 2] %}{% continue %}{% else %}a{% endfor %}{% for a in [1, 2] %}{% break %}{% else %}b{% endfor %}
{% for a in [1, 2] %}{% if a == 2 %}{% continue %}{% endif %}{{ a }}{% else %}none{% endfor %}
\a\'{{ ['\a\b\f\v\0\777\18', '\U0001F980', '\/\d\\n', "\"'\'", '\é\日\🦀'] }}\x{{ 'a\\' ~ 'b' }}
{{ '\x4' }}
{{ '\U00110000' }}
"""


def expressions() -> Iterator[str]:
    values = STRINGS + OTHERS
    for name in sorted(set(ENVIRONMENT.filters) - UNSUPPORTED):
        for value, arguments in itertools.product(values, ["", *FILTER_ARGUMENTS.get(name, [])]):
            # A generator shows its items only in a list, and raises only when it is read.
            is_lazy = re.fullmatch("batch|items|map|(reject|select)(attr)?|reverse|slice|unique", name)
            yield f"({value})|{name}({arguments})" + ("|list" if is_lazy else "")
    for name in ENVIRONMENT.tests:
        is_binary = re.fullmatch("[<>=!]+|[lg][te]|eq|ne|in|equalto|.*than|sameas|divisibleby", name)
        for value in OPERANDS if is_binary else [*values, "'odd'", "'trim'", "'AB'"]:
            for other in [", 7", ", none", ", true", ", [7]"] if is_binary else [""]:
                yield f"[{value}]|select({name!r}{other})|list|length"
    for name in sorted({name for name in dir(str) if name[0] != "_"} - UNSUPPORTED):
        # What else may stand for a bool depends on Python's version.
        for arguments in ["", "true", "0", "keepends=1"] if name == "splitlines" else METHOD_ARGUMENTS:
            takes_them = render(f"{{{{ 'a,é '.{name}({arguments}) }}}}") is not None
            yield from (f"[{text}.{name}({arguments})]" for text in (STRINGS if takes_them else ["'a,é '"]))
    for left, operator, right in itertools.product(OPERANDS, OPERATORS, OPERANDS):
        # A negative number to a fractional power is complex.
        if (left, operator, right) != ("-3", "**", "2.5"):
            yield f"[(a if a is defined else {left}) {operator} {right}]"
    for value, bounds in itertools.product(
        ["'é日b🦀c'", "[1, 2, 3, 4]"], itertools.product(["", "1", "-2", "9"], repeat=3)
    ):
        yield f"{value}[{':'.join(bounds)}], {value}[{bounds[0] or 0}]".join("[]")
    for value in ["'éa'", "none", "true", "65", "-3", "2.5", "1234567.891", "1e-7", "[1]"]:
        yield from (f"'[%{field}]' % ({value},)" for field in PERCENTS)
        yield from (f"'[{{{field}}}]'.format({value})" for field in SPECS)


def render(template: str) -> str | None:
    try:
        return str(ENVIRONMENT.from_string(template).render())
    except Exception:  # noqa: BLE001
        return None


def main() -> None:
    warnings.simplefilter("ignore")
    for template in [
        *(f"{{{{ {expression} }}}}" for expression in expressions()),
        *STATEMENTS.strip().split("\n"),
    ]:
        print(json.dumps({"template": template, "text": render(template)}))


if __name__ == "__main__":
    main()
