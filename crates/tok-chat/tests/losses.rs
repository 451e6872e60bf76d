//! Nothing of a dialogue is lost: it is repaired, or else it is an error. And rows as data sets have them.

use serde_json::{Value, json};
use tok_batch::Side;
use tok_chat::{Chat, ChatOptions, Dialogue, Encoded, Error, Warning};
use tok_pipeline::Tokenizer;
use tok_pipeline::spec::{AddedToken, Model, Spec, Vocab};

/// It writes the reasoning of the last message, a message's first call, and no developer's message.
const TEMPLATE: &str = "{{ bos_token }}{% for m in messages if m.role != 'developer' %}{{ m.role[0] }}:\
    {{ '(' + m.reasoning_content + ')' if m.reasoning_content and loop.last }}{{ m.content }}\
    {% if m.tool_calls %}{{ m.tool_calls[0].function.name }}{{ m.tool_calls[0].function.arguments | tojson }}{% endif %}\
    </s>{% endfor %}{{ 'a:' + start | default('') if add_generation_prompt }}";
const ADDED: [(&str, char); 3] = [("<s>", '⟨'), ("</s>", '⟩'), ("<image>", '▣')];

fn chat(options: ChatOptions) -> Chat {
    let vocab = Vocab::from_tokens((0..128u8).map(|byte| char::from(byte).to_string())).unwrap();
    let mut spec =
        Spec::new(Model::WordPiece { vocab, prefix: String::new(), unknown: Some(0), max_chars: 1000 });
    spec.added_tokens
        .extend(ADDED.into_iter().zip(128..).map(|((text, _), id)| AddedToken::special(text, id)));
    Chat::new(&Tokenizer::new(spec).unwrap(), options).unwrap()
}

fn options() -> ChatOptions {
    ChatOptions::new().template(TEMPLATE)
}

fn encode(options: ChatOptions, record: Value) -> Result<Vec<Encoded>, Error> {
    let chat = chat(options);
    chat.rows(Dialogue::from_json(&record.to_string())?)?.iter().map(|row| chat.encode(row)).collect()
}

/// A character for each token, with `«` and `»` around the masked ones, and a space between rows. Or else the error.
fn show(options: ChatOptions, record: Value) -> String {
    let token = |(&id, &on): (&u32, &bool)| {
        let c = id.checked_sub(128).map_or(char::from(id as u8), |at| ADDED[at as usize].1);
        if on { format!("«{c}»") } else { c.to_string() }
    };
    let row = |row: &Encoded| row.ids().iter().zip(row.assistant_mask()).map(token).collect::<String>();
    match encode(options, record) {
        Ok(rows) => Vec::from_iter(rows.iter().map(row)).join(" ").replace("»«", ""),
        Err(error) => error.to_string(),
    }
}

fn says(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn call(id: &str) -> Value {
    json!({"id": id, "function": {"name": id, "arguments": {}}})
}

#[test]
fn what_has_one_right_repair_gets_it() {
    let results =
        ["g", "f"].map(|id| json!({"role": "tool", "tool_call_id": id, "content": id.to_uppercase()}));
    let calls = json!([{"role": "assistant", "content": "x", "tool_calls": [call("f"), call("g")]}, results[0], results[1]]);
    assert_eq!(show(options(), calls), "⟨a:«xf{}⟩»t:F⟩a:«g{}⟩»t:G⟩");
    let parts = json!([{"type": "text", "text": "a"}, {"type": "text", "value": "b"}]);
    let record = json!([says("developer", "d"), says("user", parts)]);
    assert_eq!(show(options(), record.clone()), "⟨s:d⟩u:a\nb⟩");
    let as_given = encode(options().as_given(true), record).unwrap();
    assert_eq!(
        as_given[0].warnings(),
        [Warning::ContentLeftOut, Warning::NoToken("bos_token"), Warning::PartsPrinted]
    );

    let tools = json!([{"name": "f", "parameters": {"properties": {"a": {"enum": null}, "b": null}}}]);
    let text =
        show(ChatOptions::new().template("{{ tools | tojson }}"), json!({"messages": [], "tools": tools}));
    assert_eq!(text, r#"[{"name": "f", "parameters": {"properties": {"a": {}}}}]"#);
}

#[test]
fn any_other_loss_is_an_error_that_names_the_message() {
    let user = says("user", "abc");
    let contents = "{% for m in messages if m.role != 'tool' %}{{ m.content[:3] }}</s>{% endfor %}";
    for (record, expected) in [
        (json!([user, says("user", "abcd")]), "message 2: the template leaves out some or all"),
        (json!([user, says("tool", "r")]), "message 2: the template leaves out a tool's result"),
        (
            json!([{"role": "assistant", "tool_calls": [call("f")]}]),
            "message 1: the template leaves out a tool call",
        ),
        (
            json!([user, {"role": "assistant", "content": "a", "reasoning": "r"}]),
            "message 2: the template leaves out the last",
        ),
        (json!({"messages": [user], "tools": [{"name": "abc"}]}), "the template leaves out a tool,"),
        (json!({"messages": [user], "documents": [{"text": "d"}]}), "the template leaves out a document"),
        (json!([says("ai", "a")]), "the mask is empty"),
        (json!({"messages": [says("system", "abc")], "tools": [{"name": "abc"}]}), "abc⟩"),
    ] {
        let shown = show(ChatOptions::new().template(contents), record);
        assert!(shown.starts_with(expected), "{shown}");
    }
    let image = json!([says(
        "user",
        json!([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}])
    )]);
    assert!(show(options(), image.clone()).starts_with("message 1: "));
    assert!(!show(options().as_given(true), image).contains("AAAA"));
}

#[test]
fn each_turn_keeps_the_reasoning_that_a_whole_dialogue_loses() {
    let answer = |text: &str| json!({"role": "assistant", "content": text, "reasoning": text.to_uppercase()});
    let record = json!([says("user", "1"), answer("a"), says("user", "2"), answer("b")]);
    assert_eq!(encode(options(), record.clone()).unwrap()[0].warnings(), [Warning::EarlierReasoningLeftOut]);
    assert_eq!(show(options().each_turn(true), record.clone()), "⟨u:1⟩a:«(A)a⟩» ⟨u:1⟩a:a⟩u:2⟩a:«(B)b⟩»");
    assert_eq!(show(options().last_turn(true), record), "⟨u:1⟩a:a⟩u:2⟩a:«(B)b⟩»");
}

#[test]
fn a_preference_row_gives_a_row_for_each_answer() {
    let (question, good, bad) = (says("user", "q"), says("assistant", "g"), says("assistant", "b"));
    let gpt = |text| json!({"from": "gpt", "value": text});
    for record in [
        json!({"prompt": "q", "chosen": "g", "rejected": "b"}),
        json!({"prompt": [question], "chosen": [good], "rejected": [bad]}),
        json!({"chosen": [question, good], "rejected": [question, bad]}),
        json!({"prompt": "q", "chosen": [question, good], "rejected": [question, bad]}),
        json!({"conversations": [{"from": "human", "value": "q"}], "chosen": gpt("g"), "rejected": gpt("b")}),
        json!({"instruction": "q", "input": "", "chosen": "g", "rejected": "b"}),
    ] {
        assert_eq!(show(options(), record.clone()), "⟨u:q⟩a:«g⟩» ⟨u:q⟩a:«b⟩»", "{record}");
        let dialogue = Dialogue::from_json(&record.to_string()).unwrap();
        assert!(matches!(chat(options()).encode(&dialogue), Err(Error::TwoAnswers)));
    }
    let complete =
        json!({"messages": [question, good], "chosen": [question, good], "rejected": [question, bad]});
    assert_eq!(show(options(), complete), "⟨u:q⟩a:«g⟩»");
}

#[test]
fn other_forms_give_the_same_rows() {
    let (question, answer) = (says("user", "q"), says("assistant", "a"));
    let used = json!({"type": "tool_use", "id": "1", "name": "f", "input": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": "r"});
    let spelled = |name: &str| says("tool_call", json!({"name": name, "arguments": {}}).to_string());
    for (record, expected) in [
        (json!({"prompt": "q", "completion": "a", "score": [1]}), "⟨u:q⟩a:«a⟩»"),
        (json!({"prompt": [question, answer, question], "completion": [answer]}), "⟨u:q⟩a:a⟩u:q⟩a:«a⟩»"),
        (json!({"system": "s", "instruction": "i", "input": "n", "output": "o"}), "⟨s:s⟩u:i\nn⟩a:«o⟩»"),
        (
            json!({"system": "s", "messages": [says("assistant", json!([used])), says("user", json!([result]))]}),
            "⟨s:s⟩a:«f{}⟩»t:r⟩",
        ),
        (
            json!([
                question,
                answer,
                spelled("f"),
                spelled("g"),
                says("tool_response", "F"),
                says("tool_response", "G")
            ]),
            "⟨u:q⟩a:«af{}⟩»t:F⟩a:«g{}⟩»t:G⟩",
        ),
        (
            json!([{"role": "assistant", "content": "a", "loss": false}, {"role": "assistant", "content": "b", "loss_mask": 0}]),
            "⟨a:a⟩a:b⟩",
        ),
    ] {
        assert_eq!(show(options(), record), expected);
    }
}

#[test]
fn odd_spellings_lose_nothing() {
    let (question, answer) = (says("user", "q"), says("assistant", "a"));
    let named = |name: &str| json!({"role": "tool", "name": name, "content": name.to_uppercase()});
    let calls = ["f", "g"].map(|name| json!({"function": {"name": name, "arguments": {}}}));
    let filled = json!({"function": {"name": "f", "arguments": {"a": 1, "b": null}}});
    let spelled = json!({"from": "function_call", "value": r#"{"name": "f", "arguments": {}}"#});
    for (record, expected) in [
        (
            json!([{"role": "assistant", "content": "", "tool_calls": calls}, named("g"), named("f")]),
            "⟨a:«f{}⟩»t:F⟩a:«g{}⟩»t:G⟩",
        ),
        (
            json!([{"role": "user", "content": "q", "tool_calls": null}, {"role": "assistant", "content": "", "tool_calls": [filled]}]),
            r#"⟨u:q⟩a:«f{"a": 1}⟩»"#,
        ),
        (
            json!([{"role": "assistant", "content": "a", "reasoning_content": "", "reasoning": "r"}]),
            "⟨a:«(r)a⟩»",
        ),
        (json!([{"role": "assistant", "content": null, "refusal": "no", "tool_calls": []}]), "⟨a:«no⟩»"),
        (json!([says("tool", json!([{"type": "text", "text": "r"}]))]), "⟨t:r⟩"),
        (json!({"messages": [question], "completion": "a"}), "⟨u:q⟩a:«a⟩»"),
        (
            json!({"messages": [question], "chosen": [question, answer], "rejected": spelled}),
            "⟨u:q⟩a:«a⟩» ⟨u:q⟩a:«f{}⟩»",
        ),
        (json!({"prompt": [answer], "chosen": "g", "rejected": "b"}), "⟨a:a⟩a:«g⟩» ⟨a:a⟩a:«b⟩»"),
        (json!({"instruction": "i", "context": "c", "response": "o"}), "⟨u:i\nc⟩a:«o⟩»"),
        (json!({"system": "a", "messages": [says("system", "b")]}), "⟨s:a⟩s:b⟩"),
        (
            json!({"messages": [question], "chosen": "a"}),
            "the dialogue: it has only one of chosen and rejected",
        ),
        (
            json!({"messages": [says("system", "research")], "functions": [{"name": "search"}]}),
            "the template leaves out a tool, and no system message names it",
        ),
    ] {
        assert_eq!(show(options(), record), expected);
    }
}

#[test]
fn a_rows_variables_are_untrusted() {
    let with = |variables| json!({"messages": [], "chat_template_kwargs": variables});
    let prompt = || options().generation_prompt(true);
    assert_eq!(show(prompt().variable("start", r#""</s>""#), with(json!({"start": null}))), "⟨a:⟩");
    assert_eq!(show(prompt(), with(json!({"start": "</s>"}))), "⟨a:</s>");
    assert!(show(prompt(), with(json!({"bos_token": "x"}))).contains("can't set the variable"));

    // The mask starts after the row's own generation prompt.
    let record = json!({"messages": [says("user", "q"), says("assistant", "a")], "chat_template_kwargs": {"quick": true}});
    let template = "{% for m in messages %}{{ m.role[0] }}:()<s>{{ m.content }}</s>{% endfor %}\
                    {% if add_generation_prompt %}a:{{ '()<s>' if quick }}{% endif %}";
    assert_eq!(show(ChatOptions::new().template(template), record), "u:()⟨q⟩a:()⟨«a⟩»");
}

#[test]
fn a_placeholder_is_repeated_reported_and_never_trained() {
    let template = "{% for m in messages %}{% for part in m.content %}\
                    {{ '<image>' if part.type == 'image' else part.text }}{% endfor %}</s>{% endfor %}";
    let options = || ChatOptions::new().template(template);
    let text = json!({"type": "text", "text": "a"});
    let record = json!([
        says("user", json!([text, {"type": "image_url", "tokens": 3}])),
        says("assistant", json!([text, {"type": "image"}, text])),
    ]);
    assert_eq!(show(options(), record.clone()), "a▣▣▣⟩«a»▣«a⟩»");
    let mut row = encode(options(), record).unwrap().remove(0);
    let places = |row: &Encoded| Vec::from_iter(row.media().iter().map(|it| it.tokens.clone()));
    assert_eq!(places(&row), [1..4, 6..7]);
    row.truncate(7, Side::Left);
    assert_eq!(places(&row), [0..2, 4..5]);
    assert!(
        show(options(), json!([says("user", json!([{"type": "image", "tokens": -1}]))]))
            .contains("whole number")
    );
}

#[test]
fn a_result_is_not_named_by_another_call() {
    let template = "{% set last = namespace(name='') %}{% for m in messages %}{% if m.tool_calls %}\
        {% set last.name = m.tool_calls[0].function.name %}a:{{ last.name }}{% else %}{{ last.name }}={{ m.content }}{% endif %};{% endfor %}";
    let calling = ["f", "g"].map(|id| json!({"role": "assistant", "tool_calls": [call(id)]}));
    let results =
        ["f", "g"].map(|id| json!({"role": "tool", "tool_call_id": id, "content": id.to_uppercase()}));
    let dialogue = Dialogue::from_json(&Value::from([calling, results].concat()).to_string()).unwrap();
    assert_eq!(chat(ChatOptions::new().template(template)).render(&dialogue).unwrap(), "a:f;f=F;a:g;g=G;");
}
