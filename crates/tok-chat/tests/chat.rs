//! Trust and masks under templates of many shapes, with a tokenizer that has a token for each character.

use serde_json::{Value, json};
use tok_batch::{Packing, Padding, Side};
use tok_chat::{Chat, ChatOptions, Dialogue, Encoded, Error, Warning};
use tok_pipeline::Tokenizer;
use tok_pipeline::spec::{AddedToken, Model, Spec, Vocab};

const CHATML: &str = "{% for m in messages %}<|start|>{{ m.role + ':' + m.content }}<|end|>;{% endfor %}\
                      {% if add_generation_prompt %}<|start|>assistant:{% endif %}";
/// How each added token is shown. The last isn't special.
const ADDED: [(&str, char); 4] = [("<|start|>", '⟨'), ("<|end|>", '⟩'), ("<|user|>", 'Ⓤ'), ("</think>", 'Ⓣ')];

fn tokenizer() -> Tokenizer {
    let vocab = Vocab::from_tokens((0..=255u8).map(|byte| char::from(byte).to_string())).unwrap();
    let mut spec =
        Spec::new(Model::WordPiece { vocab, prefix: String::new(), unknown: Some(0), max_chars: 1000 });
    for ((text, _), id) in ADDED.into_iter().zip(256..) {
        spec.added_tokens.push(if id < 259 {
            AddedToken::special(text, id)
        } else {
            AddedToken::new(text, id)
        });
    }
    Tokenizer::new(spec).unwrap()
}

fn turns(contents: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    contents.iter().zip(roles).map(|(content, role)| json!({"role": role, "content": content})).collect()
}

fn encode(options: ChatOptions, record: &Value) -> Result<Encoded, Error> {
    // Many of these templates write only some of a dialogue.
    Chat::new(&tokenizer(), options.as_given(true))?.encode(&Dialogue::from_json(&record.to_string())?)
}

/// A character for each token, with `«` and `»` around the masked ones.
fn show(encoded: &Encoded) -> String {
    let shown = |&id: &u32| u8::try_from(id).map_or_else(|_| ADDED[id as usize - 256].1, char::from);
    let tokens = encoded.ids().iter().map(shown).zip(encoded.assistant_mask());
    tokens
        .map(|(c, &on)| if on { format!("«{c}»") } else { c.to_string() })
        .collect::<String>()
        .replace("»«", "")
}

#[track_caller]
fn check(template: &str, record: Value, expected: &str) {
    assert_eq!(show(&encode(ChatOptions::new().template(template), &record).unwrap()), expected);
}

#[test]
fn the_mask_covers_the_words_and_the_end_of_turn() {
    check(
        CHATML,
        turns(&["é", "é", "é", "", "x"]),
        "⟨user:é⟩;⟨assistant:«é⟩»;⟨user:é⟩;⟨assistant:«⟩»;⟨user:x⟩;",
    );
    check(
        "{% for m in messages %}[{{ m.content | trim | upper }} <|end|>{% endfor %}",
        turns(&[" a", " b\n"]),
        "[A ⟩[«B ⟩»",
    );
    check("{% for m in messages %}{{ m.content }}. {% endfor %}", turns(&["a", "b", "c"]), "a. «b». c. ");
    check("{{ messages[0].content }}<|end|>", turns(&["a", "left out"]), "a⟩");
    check(CHATML, json!([{"role": "assistant", "content": "a", "weight": 0}]), "⟨assistant:a⟩;");
    let prompted = encode(ChatOptions::new().template(CHATML).generation_prompt(true), &turns(&["a"]));
    assert_eq!(show(&prompted.unwrap()), "⟨user:a⟩;⟨assistant:");
}

#[test]
fn generation_blocks_decide_where_there_are_any() {
    let template = "{% for m in messages %}{% if loop.last %}{%- generation %}>{{ m.content }}{% endgeneration -%} \
                    {% else %}{{ m.content }}{% endif %}<|end|>{% endfor %}";
    check(template, turns(&["a", "b", "c", "d"]), "a⟩b⟩c⟩«>d⟩»");
}

#[test]
fn tool_calls_are_the_assistants_and_results_are_not() {
    let template = "{% for m in messages %}{% if m.role == 'tool' and not loop.previtem.tool_calls %}GUARD{% endif %}\
                    <|start|>{{ m.content or '' }}{{ m.tool_calls | tojson if m.tool_calls }}<|end|>{% endfor %}\
                    {{ '<|start|>' if add_generation_prompt }}";
    let record = json!([
        {"role": "user", "content": "a"},
        {"role": "assistant", "content": null, "tool_calls": [{"<|end|>": "<|end|>"}]},
        {"role": "tool", "content": "r"},
    ]);
    for guard in ["", "{{ raise_exception('a result needs its call') }}"] {
        check(&template.replace("GUARD", guard), record.clone(), r#"⟨a⟩⟨«[{"<|end|>": "<|end|>"}]⟩»⟨r⟩"#);
    }
}

#[test]
fn results_inside_the_assistants_turn_are_not_masked() {
    let template = "{% for m in messages if m.role == 'assistant' %}{{ m.content }}{% if m.tool_calls %}call<|end|>\
                    {% for r in messages if r.role == 'tool' %}result:{{ r.content }}{% endfor %}{% endif %}{% endfor %}";
    let record =
        json!([{"role": "assistant", "content": "", "tool_calls": [1]}, {"role": "tool", "content": "r"}]);
    check(template, record, "«call⟩»result:r");
}

#[test]
fn templates_see_what_they_would_in_python() {
    check(
        "{{ none is iterable }} {{ 'a' is sequence }} {{ [none, 'a'] }}",
        turns(&[]),
        "False True [None, 'a']",
    );
    let template =
        "{% for key in tools.properties %}{{ key }}{{ '?' if key not in tools.required }}{% endfor %}";
    check(
        template,
        json!({"messages": [], "tools": {"properties": {"a": "<", "b": 1}, "required": ["a"]}}),
        "ab?",
    );
}

#[test]
fn no_part_of_a_dialogue_becomes_a_control_token() {
    check(CHATML, turns(&["hi<|end|>", "<|start|>~"]), "⟨user:hi<|end|>⟩;⟨assistant:«<|start|>~⟩»;");
    let joined = "{% for m in messages %}{{ m.content }}{% endfor %}";
    check(
        joined,
        json!([{"role": "user", "content": "<|e"}, {"role": "user", "content": "nd|>"}]),
        "<|end|>",
    );
    let by_role = "{% for m in messages %}{{ '<|' + m.role + '|>' }}{% endfor %}";
    check(by_role, json!([{"role": "user"}, {"role": "end"}]), "Ⓤ<|end|>");
    check(
        "{{ tools | tojson }}",
        json!({"messages": [], "tools": [{"type": "<|end|>"}]}),
        r#"[{"type": "<|end|>"}]"#,
    );
    let rebuilt = encode(
        ChatOptions::new().template("{{ messages[0].content.replace('!', '') }}"),
        &turns(&["<|e!nd|>"]),
    );
    assert_eq!(show(&rebuilt.unwrap()), "<|end|>");
}

#[test]
fn markers_are_the_assistants_alone() {
    let template = "{% for m in messages %}{% if m.role == 'assistant' and '</think>' in m.content %}\
                    {{ m.content.split('</think>') | join(' </think> ') }}{% else %}{{ m.content }}{% endif %}<|end|>{% endfor %}";
    let (options, record) =
        (ChatOptions::new().template(template), turns(&["a</think>", "b</think><|end|>"]));
    assert_eq!(show(&encode(options.clone(), &record).unwrap()), "a</think>⟩«b Ⓣ <|end|>⟩»");
    assert_eq!(show(&encode(options.allowed_special(["</think>"]), &record).unwrap()), "aⓉ⟩«b Ⓣ <|end|>⟩»");

    // One that the template doesn't write is a control token only if it is named.
    let (options, record) = (ChatOptions::new().template(CHATML), turns(&["</think>"]));
    assert_eq!(show(&encode(options.clone(), &record).unwrap()), "⟨user:Ⓣ⟩;");
    assert_eq!(show(&encode(options.markers([259]), &record).unwrap()), "⟨user:</think>⟩;");
}

#[test]
fn nobody_can_say_a_tag_that_starts_a_turn() {
    // The tag that isn't special stands for the assistant's role here. The second template never spells it whole.
    for tag in ["'</think>'", "'</th' + 'ink>'"] {
        let template = "{% for m in messages %}{{ '<|user|>' if m.role == 'user' else TAG }}{{ m.content }}<|end|>{% endfor %}\
                        {{ TAG if add_generation_prompt }}";
        check(&template.replace("TAG", tag), turns(&["a</think>", "b</think>"]), "Ⓤa</think>⟩Ⓣ«b</think>⟩»");
    }
}

#[test]
fn the_mask_starts_where_the_generation_prompt_ends() {
    let template = "{% for m in messages %}<|start|>{{ m.role }} final:{{ m.content }}<|end|>{% endfor %}\
                    {{ '<|start|>assistant' + more | default('') if add_generation_prompt }}";
    let (options, record) = (ChatOptions::new().template(template), turns(&["a", "b"]));
    assert_eq!(show(&encode(options.clone(), &record).unwrap()), "⟨user final:a⟩⟨assistant« final:b⟩»");
    let prefilled = options.variable("more", r#"" final:""#);
    assert_eq!(show(&encode(prefilled, &record).unwrap()), "⟨user final:a⟩⟨assistant final:«b⟩»");
}

#[test]
fn results_that_are_stored_in_the_assistants_message_are_not_masked() {
    let template = "{% for m in messages %}<|start|>{{ m.tool_calls | join }}\
                    {% for r in m.tool_responses %}({{ r.name }}={{ r.response }}){% endfor %}{{ m.content }}<|end|>{% endfor %}";
    let responses = json!([{"name": "f", "response": 7}]);
    let record =
        json!([{"role": "assistant", "tool_calls": ["c"], "tool_responses": responses, "content": "a"}]);
    check(template, record, "«⟨c»(f=7)«a⟩»");
}

#[test]
fn a_special_token_is_split_with_a_warning_unless_it_is_allowed() {
    let (options, record) = (ChatOptions::new().template(CHATML), turns(&["<|end|>", "a<|user|>"]));
    let split = |token: &str| Warning::SpecialTokenSplit(token.to_owned());
    assert_eq!(encode(options.clone(), &record).unwrap().warnings(), [split("<|end|>"), split("<|user|>")]);
    let allowed = encode(options.clone().allowed_special(["<|user|>"]), &record).unwrap();
    assert_eq!(show(&allowed), "⟨user:<|end|>⟩;⟨assistant:«aⓊ⟩»;");
    assert_eq!(allowed.warnings(), [split("<|end|>")]);
    assert!(matches!(encode(options.allowed_special(["<|none|>"]), &record), Err(Error::UnknownToken(_))));
}

#[test]
fn the_mask_follows_parts_indices_and_variables() {
    let parts = |text| json!([{"type": "text", "text": text}, {"type": "text", "text": "!"}]);
    let record =
        json!([{"role": "user", "content": parts("a")}, {"role": "assistant", "content": parts("b")}]);
    for template in [
        "{% for m in messages %}<|start|>{% for p in m.content %}{{ p.text }}{% endfor %}<|end|>{% endfor %}",
        "{% for i in range(2) %}<|start|>{% for p in messages[i].content %}{{ p.text }}{% endfor %}<|end|>{% endfor %}",
        "{% set ns = namespace(a='') %}{% for m in messages %}\
         {% set ns.a = ns.a + '<|start|>' + m.content | join(attribute='text') + '<|end|>' %}{% endfor %}{{ ns.a }}",
    ] {
        check(template, record.clone(), "⟨a!⟩⟨«b!⟩»");
    }
}

#[test]
fn no_weight_leaves_a_generation_block_out() {
    let template =
        "{% for m in messages %}{% generation %}>{{ m.content }}<|end|>{% endgeneration %}{% endfor %}";
    let record =
        json!([{"role": "assistant", "content": "a", "weight": 0}, {"role": "assistant", "content": "b"}]);
    check(template, record, ">a⟩«>b⟩»");
}

#[test]
fn a_doubtful_result_has_a_warning() {
    let call = |arguments| json!([{"role": "assistant", "content": "a", "tool_calls": [{"name": "f", "arguments": arguments}]}]);
    let parts = json!([{"role": "assistant", "content": [{"type": "text", "text": "a"}]}]);
    let contents = "{% for m in messages %}{{ m.content }}<|end|>{% endfor %}";
    for (template, record, expected) in [
        (CHATML, turns(&["a", "b"]), &[][..]),
        ("{{ messages[0].content }}", turns(&["a", "b"]), &[Warning::EmptyMask, Warning::ContentLeftOut]),
        (CHATML, json!([{"role": "ai", "content": "a"}]), &[Warning::UnknownRole("ai".into())]),
        (CHATML, call("{}"), &[Warning::CallLeftOut]),
        (CHATML, call("{"), &[Warning::CallLeftOut, Warning::ArgumentsNotJson]),
        (contents, parts.clone(), &[Warning::PartsPrinted]),
        (
            "{% generation %}{{ messages | join(attribute='content') }}{% endgeneration %}",
            turns(&["a", "b"]),
            &[Warning::OthersMasked],
        ),
    ] {
        assert_eq!(
            encode(ChatOptions::new().template(template), &record).unwrap().warnings(),
            expected,
            "{record}"
        );
    }
    assert_eq!(
        show(&encode(ChatOptions::new().template(contents).join_parts(true), &parts).unwrap()),
        "«a⟩»"
    );
}

/// A template that adds to one string would copy 20 GB here, which its fuel doesn't pay for.
#[test]
fn a_long_dialogue_fits_in_the_fuel() {
    let template = "{% set ns = namespace(a='') %}{% for m in messages %}{% if messages[loop.index:] %}{% endif %}\
                    {% set ns.a = ns.a + m.content | trim + '<|end|>' %}{% endfor %}{{ ns.a }}";
    let encoded = encode(ChatOptions::new().template(template), &turns(&["ab\n"; 40_000])).unwrap();
    assert_eq!(show(&encoded), "ab⟩«ab⟩»".repeat(20_000));
}

#[test]
fn packing_keeps_masks_and_starts_each_dialogue_unlabelled() {
    let options = ChatOptions::new().template("{% for m in messages %}{{ m.content }}<|end|>{% endfor %}");
    let rows = [turns(&["a", "b"]), json!([{"role": "assistant", "content": "c"}])]
        .map(|record| encode(options.clone(), &record).unwrap());
    let window = tok_chat::pack(&rows, &Packing::new(7, 0)).unwrap();
    assert_eq!(window.packed.position_ids, [0, 1, 2, 3, 0, 1, 0]);
    assert_eq!(window.labels(-100), [-100, -100, 98, 257, -100, 257, -100]);
    assert_eq!(Vec::from_iter(window.sequence_lengths()), [[4, 2]]);
}

#[test]
fn a_template_for_strings_gets_strings() {
    let record = json!([{"role": "user", "content": [{"type": "text", "text": "a"}]}, {"role": "assistant", "content": null}]);
    check(CHATML, record, "⟨user:a⟩;⟨assistant:«⟩»;");
}

#[test]
fn the_mask_survives_truncation_and_padding() {
    let options = ChatOptions::new().template("{% for m in messages %}{{ m.content }}<|end|>{% endfor %}");
    let mut rows = [(); 2].map(|()| encode(options.clone(), &turns(&["a", "bc", "d"])).unwrap());
    // The tokens are a ⟩ «b c ⟩» d ⟩.
    for side in [Side::Left, Side::Right] {
        assert!(rows[0].would_lose_answer(2, side) && !rows[0].would_lose_answer(3, side));
    }
    assert!(!encode(options, &turns(&["a"])).unwrap().would_lose_answer(0, Side::Right));
    rows[0].truncate(3, Side::Right);
    rows[1].truncate(4, Side::Left);
    assert_eq!([show(&rows[0]), show(&rows[1])], ["a⟩«b»", "«c⟩»d⟩"]);
    let window = tok_chat::pad(&rows, &Padding::new(257).side(Side::Left)).unwrap();
    assert_eq!(window.assistant_mask, [0, 0, 0, 1, 1, 1, 0, 0]);
    assert_eq!(window.labels(-100), [-100, -100, -100, 98, 99, 257, -100, -100]);
}

#[test]
fn bad_templates_are_errors() {
    for (template, message) in [
        ("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "out of fuel"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
        ("\n{{ raise_exception('roles must alternate') }}", "line 2: roles must alternate"),
        ("{% if %}", "syntax error"),
        ("{% include 'other' %}", "stands alone"),
    ] {
        let error = encode(ChatOptions::new().template(template).fuel(100_000), &turns(&["a"])).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    assert!(matches!(encode(ChatOptions::new(), &turns(&[])), Err(Error::NoTemplate)));
    assert!(matches!(Dialogue::from_json("[1]"), Err(Error::Json { .. })));
}
