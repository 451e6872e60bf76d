//! A template pays for its values. That must change no rendering, and stop every greedy one.

use tok_chat::{Chat, ChatOptions, Dialogue, Error};
use tok_pipeline::Tokenizer;
use tok_pipeline::spec::{Model, Spec, Vocab};

fn chat(template: &str) -> Result<Chat, Error> {
    let model = Model::WordLevel { vocab: Vocab::from_tokens(["?"]).unwrap(), unknown: Some(0) };
    Chat::new(&Tokenizer::new(Spec::new(model))?, ChatOptions::new().template(template).fuel(200_000))
}

fn render(template: &str) -> Result<String, Error> {
    chat(template)?.render(&Dialogue::from_json(
        r#"[{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]"#,
    )?)
}

#[track_caller]
fn assert_refused(template: &str, mentions: &str) {
    let message = render(template).expect_err(template).to_string();
    assert!(message.contains(mentions), "{template:.200}: {message}");
}

/// The expected texts are Jinja 3.1's.
#[test]
fn all_of_the_syntax_renders_as_in_jinja() {
    for (template, expected) in [
        (
            "  {% if true %}\n a\"\\}}{{ '}}' }}\n  {%- endif %}\n{# c #}{% raw %}{{ x }}{% endraw %}\n",
            " a\"\\}}}}{{ x }}",
        ),
        (
            "{{ 1 + 2 * 3 - 4 // 3 }} {{ (1 + 2) * -3 }} {{ 2 ** 3 % 5 }} {{ 7 / 2 }} {{ 1e3 }} {{ 1 - (2 - 3) }} {{ -(1 + 2) | abs }}",
            "6 -9 3 3.5 1000.0 2 3",
        ),
        (
            "{{ 'a' ~ 1 ~ ('b' + 'c' | upper) }} {{ 2 * 'ab' }} {{ [1] * 2 + [3] }} {{ {'k': {'j': none}} }} {{ 'a' 'b' }}",
            "a1bC abab [1, 1, 3] {'k': {'j': None}} ab",
        ),
        (
            "{{ 1 < 2 <= 2 }} {{ 1 not in [2] }} {{ not 1 == 2 and 0 or 5 }} {{ 6 is divisibleby 3 }} {{ x is not defined }}",
            "True True 5 True True",
        ),
        (
            "{{ 1 if x else 2 if y else 3 }}{{ 4 if x }}{% if x %}5{% elif y %}6{% else %}7{% endif %}{{ x | default(8) }}",
            "378",
        ),
        (
            "{{ 'abcdef'[1:5:2] }} {{ [1, 2, 3][::-1][0] }} {{ messages.0.role[:1] }} {{ ' a b'.strip().split(' ')[-1] }}",
            "bd 3 u b",
        ),
        (
            "{% for k, v in {'a': 1, 'b': 2}.items() if v > 1 %}{{ k }}{{ loop.cycle(7, 8) }}{% endfor %}{% for a in [] %}{% else %}e{% endfor %}",
            "b7e",
        ),
        (
            "{% for a in range(9) %}{% if a == 1 %}{% continue %}{% elif a == 3 %}{% break %}{% endif %}{{ a }}{% endfor %}",
            "02",
        ),
        ("{% for a in [[1, [2]], 3] recursive %}{{ loop(a) if a is iterable else a }}{% endfor %}", "123"),
        (
            "{% set a, b = 1, 2 %}{% with c = a + b %}{{ c }}{% endwith %}{% set d | upper %}x{% endset %}{{ d }}{% filter replace('a', 'b') | upper %}a{% endfilter %}",
            "3XB",
        ),
        (
            "{% set ns = namespace(a=[]) %}{% for m in messages %}{% set ns.a = ns.a + [{'r': m.role}] %}{% endfor %}{% set ns.b %}x{% endset %}{{ ns.a }}{{ ns.b }}",
            "[{'r': 'user'}, {'r': 'assistant'}]x",
        ),
        (
            "{% macro f(a, b=2) %}{{ a }}{{ b }}{% endmacro %}{{ f(1) }}{{ f(*[3, 4]) }}{{ f(**{'a': 5}) }}{% macro g() %}{{ caller(6) }}{% endmacro %}{% call(c) g() %}{{ c }}{% endcall %}",
            "1234526",
        ),
        (
            "{{ messages | map(attribute='role') | map('upper') | join(', ') }} {{ '-'.join(['a', 'b']) }} {{ '%03d' | format(7) }} {{ 'a\nb' | indent(width=2) }} {{ range(3) | batch(2) | list }}",
            "USER, ASSISTANT a-b 007 a\n  b [[0, 1], [2]]",
        ),
        (
            "<{{ '<' + messages[0].role + ('<' | safe) + '>' }}|{{ ('<' | safe) + '<' }}|{{ '<' ~ 1 ~ ('<' | safe) ~ x ~ '>' }}|{{ '' + ('<' | safe) }}",
            "<&lt;user<&gt;|<&lt;|<1<>|<",
        ),
        (
            "{% macro f() %}{{ 'b' + 'c' }}{% endmacro %}{{ 'a' + f() + 'd' }}{% autoescape true %}<{{ '<' + '>' }}{% endautoescape %}",
            "abcd<&lt;&gt;",
        ),
        (
            "{% set d = {'items': 1, 'k': [{'j': 2}]} %}{{ d['items'] }}{{ d['k'][0]['j'] }}{{ d.k[1] is defined }}{{ d['get']('items') }}{{ d.k[0].z is undefined }}",
            "12False1True",
        ),
    ] {
        assert_eq!(render(template).expect(template), expected, "{template}");
    }
}

#[test]
fn an_error_names_the_line_in_the_source() {
    assert_refused(
        "a\n{# b\n#}\n{% if true and\n true %}\n{{ raise_exception('no') }}{% endif %}",
        "line 6: no",
    );
}

#[test]
fn doubling_runs_out_of_fuel() {
    for step in [
        "{% set ns.a = ns.a + ns.a %}",
        "{% set ns.a = ns.a ~ ns.a %}",
        "{% set ns.a = ns.a * 2 %}",
        "{% set ns.a = [ns.a, ns.a] %}",
        "{% set ns.a = dict(a=ns.a, b=ns.a) %}",
        "{% set ns.a = ns.a | replace('x', 'xx') %}",
        "{% set ns.a = ns.a | tojson %}",
        "{% set ns.a = '{0}{0}'.format(ns.a) %}",
        "{% set ns.a %}{{ ns.a }}{{ ns.a }}{% endset %}",
    ] {
        let template =
            format!("{{% set ns = namespace(a='x') %}}{{% for _ in range(60) %}}{step}{{% endfor %}}");
        assert_refused(&template, "values grow too large");
    }
    assert_refused(
        &("{% set a = 'x' %}".to_owned() + &"{% set a = a ~ a %}".repeat(60)),
        "values grow too large",
    );
}

#[test]
fn one_large_step_runs_out_of_fuel() {
    for expression in [
        "[1] * 4000000000000 ~ ''",
        "'x' | indent(4000000000000, true)",
        "['x'] | map('indent', width=4000000000000, first=true) | list",
        "[1] | batch(4000000000000, 0)",
        "[1] | slice(4000000000000)",
        "'%4000000000000s' | format(1)",
        "big.replace('', big)",
        "big.join(big)",
        "big | join(big)",
        "big | list",
        "big | sort",
    ] {
        assert_refused(
            &format!("{{% set big = 'x' * 1000000 %}}{{% set _ = {expression} %}}"),
            "values grow too large",
        );
    }
    let text = "x".repeat(10_000);
    assert_refused(
        &format!("{{% set a %}}{{% for _ in range(9999) %}}{text}{{% endfor %}}{{% endset %}}"),
        "too large",
    );
}

#[test]
fn depth_cannot_overflow_the_stack() {
    let nest = "{% set ns = namespace(a=1) %}{% for _ in range(200) %}{% set ns.a = [ns.a] %}{% endfor %}";
    assert_refused(nest, "nested more than 128");
    assert_eq!(render("{% set ns = namespace(b=1) %}{% set ns.a = ns %}{{ ns.a.a.b }}").unwrap(), "1");
    assert_eq!(render(&format!("{{{{ [{}] | length }}}}", "(1, 2), ".repeat(3000))).unwrap(), "3000");
    for count in [900, 100_000] {
        for (start, link) in [("a", " + a - a"), ("a", ".a"), ("a", " | trim"), ("not", " not")] {
            assert_refused(
                &format!("{{{{ {start}{} + a }}}}", link.repeat(count)).replace("not +", "not"),
                "limit",
            );
        }
    }
    let elifs = |count| format!("{{% if a %}}{}{{% else %}}z{{% endif %}}", "{% elif a %}".repeat(count));
    assert_eq!(render(&elifs(500)).unwrap(), "z");
    assert_refused(&elifs(501), "500 elifs");
    assert_refused(&" ".repeat((1 << 20) + 1), "over 1 MiB");
}

/// The expected texts are Jinja 3.1's.
#[test]
fn unique_and_large_dictionaries_take_linear_work() {
    for (template, expected) in [
        ("{{ range(20000) | unique | list | length }}", "20000"),
        (
            "{{ ((range(20) | list) + [3.0, true, -0.0, (1, 2), (1.0, 2), 'a', 'A']) | unique | list | length }}",
            "22",
        ),
        (
            "{% set d = dict(range(10000) | batch(2)) %}{% for k in d if d[k] != k + 1 %}x{% endfor %}{{ 9998 in d }}",
            "True",
        ),
    ] {
        assert_eq!(render(template).expect(template), expected);
    }
}

/// Each of these makes next to nothing, and reads much.
#[test]
fn reading_runs_out_of_fuel() {
    let names = |form: fn(usize) -> String| (0..1900).map(form).collect::<Vec<_>>().join(", ");
    let values = format!(
        "{{% set a = 'x' * 50000 %}}{{% set b = a ~ '' %}}{{% set many = [''] * 3000 %}}{{% set same = many + [] %}}\
         {{% set ns = namespace({}) %}}{{% macro wide({}) %}}{{% endmacro %}}",
        names(|n| format!("f{n}=0")),
        names(|n| format!("p{n}")),
    );
    for expression in [
        "a == b",
        "a < b",
        "'y' in a",
        "'y' in many",
        "many == same",
        "many.count('y')",
        "many | join",
        "many | max(case_sensitive=true)",
        "a | length",
        "a[49999]",
        "a[49999:]",
        "a.find('y')",
        "a.startswith(b)",
        "a.strip('x')",
        "'y'.strip(a)",
        "a | replace('x', '')",
        "a | int",
        "a | wordcount",
        "a is lower",
        "'%.0s' % a",
        "{a: 1}[b]",
        "ns.f1899",
        "1 if ns.f1899 is defined",
        "wide()",
        &format!("a{}", " and a".repeat(900)),
    ] {
        // `Chat::new` tries a template on dialogues of its own, which the condition spares the work.
        let template = format!(
            "{{% if messages[0].content == 'a' %}}{values}\
             {{% for _ in range(9999) %}}{{% set _ = {expression} %}}{{% endfor %}}{{% endif %}}"
        );
        assert_refused(&template, "searches or compares too much");
    }
}

#[test]
fn no_recursion_overflows_a_stack_of_512_kib() {
    let nested =
        |open: &str, inner: &str, close: &str, count| open.repeat(count) + inner + &close.repeat(count);
    let deep_value = "{% set ns = namespace(a=1, b=1) %}{% for _ in range(126) %}{% set ns.a = {'k': ns.a} %}{% set ns.b = {'k': ns.b} %}{% endfor %}";
    let countdown = |last: &str, count| {
        format!(
            "{deep_value}{{% macro f(n) %}}{{{{ f(n - 1) if n else {last} }}}}{{% endmacro %}}{{{{ f({count}) }}}}"
        )
    };
    let check = || {
        for endless in [
            "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
            "{% macro f(a=f()) %}{% endmacro %}{{ f() }}",
            "{% macro f() %}{% for a in [1] %}{{ [f()] | map('trim') | join }}{% endfor %}{% endmacro %}{{ f() }}",
            "{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}",
            "{{ 'a' | map(*['map'] * 5000) }}",
        ] {
            assert_refused(endless, "more than 600 steps deep");
        }
        // The deepest values, used at every depth of recursion on the caller's own stack and at a far greater one.
        for count in (0..25).chain([150]) {
            assert_eq!(render(&countdown("ns.a == ns.b", count)).unwrap(), "True");
            assert_eq!(render(&countdown("ns.a | tojson(sort_keys=true) | length", count)).unwrap(), "883");
        }
        assert_eq!(render(&nested("{% if 1 %}", "z", "{% endif %}", 140)).unwrap(), "z");
        assert_eq!(render(&format!("{{{{ 'z'{} }}}}", " | trim".repeat(250))).unwrap(), "z");
        assert_eq!(
            render(&format!("{{% for {} in 'z' %}}{{{{ a }}}}{{% endfor %}}", nested("(", "a", ",)", 250)))
                .unwrap(),
            "z"
        );
        assert_refused(&format!("{{% for {} in 'z' %}}{{% endfor %}}", nested("(", "a", ",)", 900)), "limit");
        assert_refused(&format!("{{{{ {} }}}}", nested("[", "1", "]", 900)), "limit");
        depth_cannot_overflow_the_stack();

        let arguments = nested(r#"{"k": "#, "1e30", "}", 120);
        let dialogue =
            Dialogue::from_json(&format!(r#"[{{"role": "user", "content": "a", "deep": {arguments}}}]"#));
        let printed = chat("{{ messages[0].deep | tojson }}").unwrap().render(&dialogue.unwrap()).unwrap();
        assert_eq!(printed, arguments.replace("1e30", "1e+30"));
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(512 << 10).spawn_scoped(scope, check).unwrap();
    });
}
