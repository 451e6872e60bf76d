//! Messages as people have them reach a template in one form.

use tok_chat::{Chat, ChatOptions, Dialogue, Error};
use tok_pipeline::Tokenizer;
use tok_pipeline::spec::{Model, Spec, Vocab};

fn render(options: ChatOptions, record: &str) -> Result<String, Error> {
    let model = Model::WordLevel { vocab: Vocab::from_tokens(["?"]).unwrap(), unknown: Some(0) };
    Chat::new(&Tokenizer::new(Spec::new(model))?, options)?.render(&Dialogue::from_json(record)?)
}

#[track_caller]
fn check(template: &str, record: &str, expected: &str) {
    assert_eq!(render(ChatOptions::new().template(template), record).unwrap(), expected);
}

#[test]
fn nulls_are_dropped_and_reasoning_has_every_name() {
    check(
        "{{ messages[0] }}",
        r#"[{"role": "assistant", "content": null, "thinking": null, "reasoning": "r", "tool_calls": null}]"#,
        "{'thinking': 'r', 'role': 'assistant', 'reasoning': 'r', 'reasoning_content': 'r'}",
    );
}

#[test]
fn roles_and_sharegpt_get_openais_names() {
    for record in [
        r#"[{"role": "human", "content": "a"}, {"role": "gpt", "content": "b"}]"#,
        r#"[{"from": "human", "value": "a"},
{"from": "gpt", "value": "b"}]"#,
        r#"{"conversations": [{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}], "tools": ""}"#,
    ] {
        check(
            "{% for m in messages %}{{ m.role }}:{{ m.content }} {% endfor %}{{ tools }}",
            record,
            "user:a assistant:b None",
        );
    }
}

#[test]
fn tools_in_a_string_are_parsed() {
    for (tools, expected) in [
        (r#""[{\"name\": \"f\"}]""#, "[{'name': 'f'}]"),
        (r#"["{\"name\": \"f\"}"]"#, "[{'name': 'f'}]"),
        (r#""""#, "None"),
        (r#""[]""#, "None"),
    ] {
        check("{{ tools }}", &format!(r#"{{"messages": [], "tools": {tools}}}"#), expected);
        assert_eq!(
            render(ChatOptions::new().template("{{ tools }}").variable("tools", tools), "[]").unwrap(),
            expected
        );
    }
    let error = Dialogue::from_json(r#"{"messages": [], "tools": "[{"}"#).unwrap_err();
    assert!(error.to_string().contains("the string of tools"), "{error}");
}

#[test]
fn arguments_are_what_the_template_wants() {
    let written = |how| {
        format!(
            "{{% for m in messages %}}{{% for c in m.tool_calls %}}{{{{ {how} }}}}{{% endfor %}}{{% endfor %}}"
        )
    };
    let record = |arguments| {
        format!(r#"[{{"role": "assistant", "tool_calls": [{{"function": {{"arguments": {arguments}}}}}]}}]"#)
    };
    let (string, object) =
        (r#""{\"a\":123456789012345678901234567890}""#, r#"{"a": 123456789012345678901234567890}"#);
    let unspaced = object.replace(' ', "");
    for (how, given, expected) in [
        ("c.function.arguments | tojson", string, object),
        ("c.function.arguments | tojson", r#""""#, "{}"),
        ("c.function.arguments", string, &unspaced),
        ("'' + c.function.arguments", string, &unspaced),
        ("'' + c.function.arguments", object, object),
    ] {
        check(&written(how), &record(given), expected);
    }
}

#[test]
fn the_final_message_can_be_left_open() {
    let record = r#"[{"role": "assistant", "reasoning": "r", "content": "a "}]"#;
    let options = |how| {
        ChatOptions::new()
            .template(format!("{{% set m = messages[0] %}}{{{{ m.thinking }}}};{{{{ {how} }}}}."))
    };
    assert_eq!(render(options("m.content").continue_final_message(true), record).unwrap(), "r;a ");
    assert_eq!(render(options("m.content | trim").continue_final_message(true), record).unwrap(), "r;a");
    assert_eq!(render(options("m.content").continue_final_field("reasoning"), record).unwrap(), "r");
    assert!(matches!(render(options("1").continue_final_message(true), record), Err(Error::Template(_))));
    let both = options("1").continue_final_message(true).generation_prompt(true);
    assert!(matches!(render(both, record), Err(Error::TwoEndings)));
}
