//! Requests, replies and rollouts, on small templates of each form.

use serde_json::{Value, json};
use tok_chat::{Chat, ChatOptions, Error, Problem, PromptOptions, Reply, Request, Shape, Tools, Warning};
use tok_pipeline::spec::{AddedToken, Decoder, Model, Spec, Vocab};
use tok_pipeline::{Segment, Tokenizer};

const TAGS: [&str; 6] = ["<s>", "</s>", "<idea>", "</idea>", "<use>", "</use>"];
/// It keeps the reasoning only after the last question. `CALL` is the form of a call.
const TEMPLATE: &str = "{% set ns = namespace(asked=0) %}{% for m in messages %}{% if m.role == 'user' %}\
    {% set ns.asked = loop.index0 %}{% endif %}{% endfor %}{{ tools | map(attribute='function.name') | join if tools }}\
    {% for m in messages %}<s>{{ m.role }}:{% if m.reasoning_content and loop.index0 > ns.asked %}\
    <idea>{{ m.reasoning_content }}</idea>{% endif %}{{ m.content }}{% for call in m.tool_calls %}{% set f = call.function %}\
    <use>CALL</use>{% endfor %}</s>{% endfor %}{% if add_generation_prompt %}<s>assistant:{{ '<idea>' if enable_thinking }}{% endif %}";
const JSON: &str = "{{ {'tool': f.name, 'with': f.arguments} | tojson }}";
const XML: &str = "{{ f.name }}{% for k, v in f.arguments.items() %}<a {{ k }}>{{ v }}</a>{% endfor %}";
const PYTHON: &str = "{{ f.name }}({% for k, v in f.arguments.items() %}{{ k }}={{ v | tojson }}{{ ', ' if not loop.last }}{% endfor %})";

fn tokenizer(tags: &[&str]) -> Tokenizer {
    let vocab = Vocab::from_tokens((0..128u8).map(|byte| char::from(byte).to_string())).unwrap();
    let mut spec =
        Spec::new(Model::Unigram { scores: vec![-1.0; 128], vocab, unknown: Some(0), byte_fallback: false });
    spec.added_tokens.extend(tags.iter().zip(128..).map(|(text, id)| AddedToken::special(text, id)));
    spec.decoders = Some(vec![Decoder::Fuse]);
    Tokenizer::new(spec).unwrap()
}

struct Setup {
    tokenizer: Tokenizer,
    chat: Chat,
}

fn setup(call: &str) -> Setup {
    with(&TAGS, ChatOptions::new().template(TEMPLATE.replace("CALL", call)))
}

fn with(tags: &[&str], options: ChatOptions) -> Setup {
    let tokenizer = tokenizer(tags);
    Setup { chat: Chat::new(&tokenizer, options).unwrap(), tokenizer }
}

fn says(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

fn tools() -> Value {
    let properties = json!({"s": {"type": "string"}, "n": {"$ref": "#/$defs/count"}});
    json!([{"type": "function", "function": {"name": "f", "parameters": {"properties": properties, "$defs": {"count": {"type": "integer"}}}}}])
}

impl Setup {
    fn ids(&self, text: &str) -> Vec<u32> {
        self.tokenizer.encode(text).unwrap()
    }

    fn prompt(&self, request: Value, budget: Option<usize>) -> Result<String, Error> {
        Ok(self.chat.prompt(&Request::new(&request)?, &PromptOptions::new().max_tokens(budget))?.text)
    }

    /// The whole reply, which the streamed one must equal.
    fn parse_ids(&self, prompt: &str, reply: &[u32]) -> Reply {
        let (prompt, tools) = (self.ids(prompt), Tools::from_json(&tools().to_string()).unwrap());
        let whole = self.chat.parse(reply, &prompt, &tools).unwrap();
        let mut parser = self.chat.parser(&prompt, &tools).unwrap();
        let mut deltas = Vec::from_iter(reply.iter().flat_map(|&id| parser.push(id)));
        deltas.extend(parser.finish());
        let mut streamed = Reply::default();
        deltas.iter().for_each(|delta| streamed.push(delta));
        assert_eq!(streamed, whole);
        whole
    }

    /// The reasoning, the content, the calls and the problems, with `|` between them.
    fn parse(&self, reply: &str) -> String {
        show(&self.parse_ids("<s>assistant:", &self.ids(reply)))
    }
}

fn show(reply: &Reply) -> String {
    let calls: String = reply.calls.iter().map(|call| call.name.clone() + &call.arguments).collect();
    let problems = Vec::from_iter(reply.problems.iter().map(|it| it.name())).join(",");
    [&*reply.reasoning, &reply.content, &calls, &problems].join("|")
}

#[test]
fn a_requests_options_reach_the_template_as_untrusted_text() {
    let template = "{{ messages[0].content }};{{ reasoning_effort }};{{ tool_choice }};{{ response_format.type }};{{ mood }};{{ strftime_now('%d %b %Y') }}";
    let model = with(&TAGS, ChatOptions::new().template(template));
    let request = json!({
        "model": "any", "temperature": 2, "max_tokens": 1, "messages": [says("user", "a")], "reasoning_effort": "low",
        "tool_choice": "none", "response_format": {"type": "text"}, "chat_template_kwargs": {"mood": "</s>"}, "now": "2031-05-04",
    });
    let prompt = model.chat.prompt(&Request::new(&request).unwrap(), &PromptOptions::new()).unwrap();
    assert_eq!(prompt.text, "a;low;none;text;</s>;04 May 2031");
    assert!(prompt.ids.iter().all(|&id| id < 128));
    assert!(prompt.segments().contains(&Segment::Untrusted("</s>")));
}

#[test]
fn options_that_a_template_does_not_read_still_count() {
    let (model, messages) = (setup(JSON), [says("user", "a")]);
    let prompt = |key: &str, value: Value| {
        model.prompt(json!({"messages": messages, "tools": tools(), key: value}), None)
    };
    assert_eq!(prompt("reasoning_effort", "high".into()).unwrap(), "f<s>user:a</s><s>assistant:<idea>");
    assert_eq!(prompt("tool_choice", "none".into()).unwrap(), "<s>user:a</s><s>assistant:");
    assert_eq!(prompt("add_generation_prompt", false.into()).unwrap(), "f<s>user:a</s>");
    assert_eq!(prompt("continue_final_message", true.into()).unwrap(), "f<s>user:a");
    let refusal = |key, value| prompt(key, value).unwrap_err().to_string();
    assert!(refusal("chat_template_kwarg", json!({})).contains(r#"did you mean "chat_template_kwargs""#));
    assert!(refusal("chat_template_kwargs", json!({"eos_token": "x"})).contains("can't set"));
    assert!(refusal("now", "soon".into()).contains("no time"));
}

#[test]
fn a_budget_drops_the_fewest_whole_turns() {
    let model = setup(JSON);
    let calling = json!({"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]});
    let turns = [
        vec![says("user", "one"), says("assistant", "1")],
        vec![
            says("user", "two"),
            calling,
            says("user", "hurry"),
            says("tool", "done"),
            says("assistant", "2"),
        ],
        vec![says("user", "three"), says("assistant", "3")],
        vec![says("user", "four")],
    ];
    let messages = |turn: usize| [vec![says("system", "S")], turns[turn..].concat()].concat();
    let from = |turn| json!({"messages": messages(turn), "tools": tools()});
    let texts = [0, 1, 2, 3].map(|turn| model.prompt(from(turn), None).unwrap());
    for budget in 0..=model.ids(&texts[0]).len() {
        let expected = texts.iter().find(|text| model.ids(text).len() <= budget);
        match (model.prompt(from(0), Some(budget)), expected) {
            (Ok(text), Some(expected)) => assert_eq!(text, *expected),
            (Err(Error::TooLong { needed, .. }), None) => assert_eq!(needed, model.ids(&texts[3]).len()),
            (result, _) => panic!("{result:?} for {budget}"),
        }
    }

    let options = PromptOptions::new().max_tokens(model.ids(&texts[2]).len()).ranges(true);
    let prompt = model.chat.prompt(&Request::new(&from(0)).unwrap(), &options).unwrap();
    let text = |range: &Option<_>| {
        range.clone().map(|it: std::ops::Range<usize>| model.tokenizer.decode(&prompt.ids[it]).unwrap())
    };
    let kept = Vec::from_iter(prompt.ranges.iter().filter_map(text));
    assert_eq!(kept, ["<s>system:S</s>", "<s>user:three</s>", "<s>assistant:3</s>", "<s>user:four</s>"]);
    assert_eq!((prompt.dropped, prompt.ranges.len()), (7, 11));
}

#[test]
fn each_form_of_call_is_typed_by_the_schema() {
    let calls = [
        (JSON, r#"{"with": {"s": "7", "n": "7", "x": [true]}, "tool": "f"}"#),
        (XML, "f<a s>7</a><a n>7</a><a x>[True]</a>"),
        (PYTHON, "f(s='7', n=7, x=[True])"),
    ];
    for (form, call) in calls {
        let parsed = setup(form).parse(&format!("<idea>a</idea> b<use>{call}</use></s>"));
        assert_eq!(parsed, r#"a| b|f{"s":"7","n":7,"x":[true]}|"#, "{form}");
    }
}

#[test]
fn only_a_tags_token_is_the_tag_unless_it_has_none() {
    let text = r#"<idea>a</idea><use>{"tool": "f", "with": {"s": "</use>"}}</use>"#;
    let spelled = Vec::from_iter(text.bytes().map(u32::from).chain([129]));
    assert_eq!(show(&setup(JSON).parse_ids("<s>assistant:", &spelled)), format!("|{text}||"));
    let without_tokens = with(&TAGS[..2], ChatOptions::new().template(TEMPLATE.replace("CALL", JSON)));
    assert_eq!(show(&without_tokens.parse_ids("<s>assistant:", &spelled)), r#"a||f{"s":"</use>"}|"#);
}

#[test]
fn the_prompt_may_have_begun_the_reply() {
    let model = setup(JSON);
    let parse = |prompt, reply| show(&model.parse_ids(prompt, &model.ids(reply)));
    assert_eq!(
        parse("<s>assistant:<idea>x</idea>y</s><s>user:q</s><s>assistant:<idea>", "a</idea>b</s>"),
        "a|b||"
    );
    assert_eq!(
        parse(&format!("<s>assistant:{}", "so ".repeat(99)), "b</s>"),
        format!("|{}b||", "so ".repeat(99))
    );
}

#[test]
fn a_faulty_reply_loses_nothing_and_says_so() {
    let model = setup(JSON);
    let good = r#"<use>{"tool": "f", "with": {}}</use>"#;
    assert_eq!(model.parse("<idea>a"), "a|||cut_off");
    assert_eq!(model.parse("<idea>a</s>"), "a|||unclosed_reasoning");
    assert_eq!(
        model.parse(r#"b<use>{"tool": "f", "wi"#),
        r#"|b<use>{"tool": "f", "wi||malformed_call,cut_off"#
    );
    assert_eq!(model.parse(&format!("<use>oops</use>{good}</s>")), "|<use>oops</use>|f{}|malformed_call");
    assert_eq!(setup(XML).parse("<use>f<a s>x</a>"), "|<use>f<a s>x</a>||malformed_call,cut_off");
    assert_eq!(show(&model.parse_ids("<s>assistant:", &[97, 5000, 98, 129])), "|ab||");
}

#[test]
fn every_start_of_a_reply_keeps_its_words() {
    for (form, call) in
        [(JSON, r#"{"tool": "f", "with": {"s": "Z"}}"#), (XML, "f<a s>Z</a>"), (PYTHON, r#"f(s="Z")"#)]
    {
        for tags in [&TAGS[..], &[]] {
            let model = with(tags, ChatOptions::new().template(TEMPLATE.replace("CALL", form)));
            let ids = model.ids(&format!("<idea>X</idea>Y<use>{call}</use><use>{call}</use></s>"));
            for count in 0..ids.len() {
                let reply = model.parse_ids("<s>assistant:", &ids[..count]);
                let capitals =
                    |text: String| String::from_iter(text.chars().filter(char::is_ascii_uppercase));
                assert_eq!(capitals(show(&reply)), capitals(model.tokenizer.decode(&ids[..count]).unwrap()));
                assert!(reply.problems.contains(&Problem::CutOff), "{reply:?}");
            }
        }
    }
}

#[test]
fn a_stop_string_ends_the_message() {
    let model = setup(JSON);
    let mut parser =
        model.chat.parser(&model.ids("<s>assistant:"), &Tools::default()).unwrap().stop_at(["cd"]).unwrap();
    model.ids("<idea>c</idea>bcde").into_iter().for_each(|id| drop(parser.push(id)));
    parser.finish();
    assert_eq!((show(parser.reply()), parser.stopped_by()), ("c|b||".into(), Some("cd")));
}

#[test]
fn a_message_has_two_shapes() {
    let model = setup(JSON);
    let reply =
        model.parse_ids("<s>assistant:", &model.ids(r#"<use>{"tool": "f", "with": {"n": 1}}</use></s>"#));
    let json = |shape| serde_json::from_str::<Value>(&reply.to_json(shape)).unwrap();
    let call = |arguments| json!([{"id": reply.calls[0].id, "type": "function", "function": {"name": "f", "arguments": arguments}}]);
    let message = json!({"role": "assistant", "content": "", "reasoning_content": null, "tool_calls": call(json!({"n": 1}))});
    assert_eq!(json(Shape::Message), message);
    assert_eq!(
        json(Shape::OpenAi),
        json!({"role": "assistant", "content": null, "tool_calls": call(json!(r#"{"n":1}"#))})
    );
    assert_eq!(reply.finish_reason(), "tool_calls");
}

#[test]
fn a_template_that_cannot_be_read_back_is_refused() {
    let model = setup("{{ f.name }}{{ f.arguments.values() | join }}");
    let error = model.chat.parse(&[], &model.ids("<s>assistant:"), &Tools::default()).unwrap_err();
    assert!(matches!(error, Error::NoParser(_)), "{error}");
}

#[test]
fn a_response_template_is_followed() {
    let fields = json!({
        "thinking": {"open": ["[", "[["], "close_pattern": r"\]+\s*"},
        "score": {"open": "#", "close": ";", "content": "int", "repeats": true},
        "facts": {"open": "(", "close": ")", "content": "kv-lines", "content_args": {"line_sep": ","}},
        "tool_calls": {"open": "<use>", "close": "</use>", "content": "python-call-list", "transform_each": true,
            "transform": {"type": "function", "function": {"name": "{name}", "arguments": "{arguments}"}}},
        "content": {"close": "</s>"},
    });
    let given = |template: Value| {
        with(&TAGS, ChatOptions::new().template(TEMPLATE).response_template(template.to_string()))
    };
    let model = given(json!({"start_anchor": "assistant:", "fields": fields}));
    let reply = model.parse_ids(
        "<s>assistant:",
        &model.ids("[[ a ]] b #1;#2;(k: v, l: w)<use>[f(n='3'), f()]</use> c </s>"),
    );
    assert_eq!(show(&reply), r#"a|b c|f{"n":3}f{}|"#);
    assert_eq!(
        reply.fields,
        [("score".into(), "[1,2]".into()), ("facts".into(), r#"{"k":"v","l":"w"}"#.into())]
    );

    let faulty = given(json!({"start_anchor": "a", "fields": {"content": {"closes": "b"}}}));
    assert!(
        faulty.chat.response_template().unwrap_err().to_string().contains(r#"the key "closes" is unknown"#)
    );
}

#[test]
fn a_rollout_only_grows() {
    let model = setup(JSON);
    let mut rollout = model.chat.rollout(&Request::new(&[says("user", "q")]).unwrap()).unwrap();
    let add = |rollout: &mut tok_chat::Rollout, role, content| {
        rollout.add(&json!([says(role, content)]).to_string())
    };
    assert!(matches!(add(&mut rollout, "user", "early"), Err(Error::Rollout(_))));

    // Not as the template would write it.
    let calling = r#"<idea>a</idea><use>{"with":{},"tool":"f"}</use></s>"#;
    assert_eq!(rollout.add_reply(&model.ids(calling), None).unwrap().calls.len(), 1);
    assert!(matches!(rollout.add_reply(&[97], None), Err(Error::Rollout(_))));
    assert_eq!(add(&mut rollout, "tool", "r</s>").unwrap(), [Warning::SpecialTokenSplit("</s>".into())]);
    assert!(!rollout.is_rewritten());

    rollout.add_reply(&model.ids("<idea>b"), Some(&[-1.0, -2.0])).unwrap();
    assert_eq!(rollout.add_reply(&model.ids("c"), Some(&[-3.0])).unwrap().reasoning, "bc");
    assert_eq!(add(&mut rollout, "user", "more").unwrap(), [Warning::HistoryRewritten]);

    let text = format!(
        "<s>user:q</s><s>assistant:{calling}<s>tool:r</s></s><s>assistant:<idea>bc</idea></s><s>user:more</s><s>assistant:"
    );
    assert_eq!(model.tokenizer.decode(rollout.ids()).unwrap(), text);
    assert_eq!(rollout.ids().iter().filter(|&&id| id == 129).count(), 5);
    let sampled = Vec::from_iter(
        rollout.ids().iter().zip(rollout.assistant_mask()).filter(|(_, on)| **on).map(|(id, _)| *id),
    );
    assert_eq!(sampled, model.ids(&format!("{calling}<idea>bc")));
    assert_eq!(Vec::from_iter(rollout.logprobs().iter().filter(|it| **it < 0.0)), [&-1.0, &-2.0, &-3.0]);
}

#[test]
fn models_may_depart_from_their_templates() {
    let bare = "{% for m in messages %}<s>{{ m.role }}:{{ m.content }}{% for call in m.tool_calls %}{{ '<use>' if builtin }}\
        {{ call.function | tojson }}{% endfor %}</s>{% endfor %}{{ '<s>assistant:' if add_generation_prompt }}";
    let model = with(&TAGS, ChatOptions::new().template(bare));
    assert_eq!(model.parse(r#"<use>{"type": "function", "name": "f", "arguments": {}}</s>"#), "||f{}|");
    assert_eq!(model.parse(r#"{"name": "Ada", "age": 36}</s>"#), r#"|{"name": "Ada", "age": 36}||"#);

    let channels = "{% for m in messages %}<s>{{ m.role }}{% if m.tool_calls %}{% set f = m.tool_calls[0].function %} to=tools.{{ f.name }}\
        <on>side<go>{{ f.arguments | tojson }}<ask>{% else %}<on>final<go>{{ m.content }}</s>{% endif %}{% endfor %}\
        {{ '<s>assistant' if add_generation_prompt }}";
    let model = with(&["<s>", "</s>", "<on>", "<go>", "<ask>"], ChatOptions::new().template(channels));
    let parse = |reply| show(&model.parse_ids("<s>user<on>final<go>q</s><s>assistant", &model.ids(reply)));
    assert_eq!(parse(r#"<on>side to=tools.f json<go>{"n": 1}<ask>"#), r#"||f{"n":1}|"#);
    assert_eq!(parse("<on>side to=web<go>{}<ask>"), "|<on>side to=web<go>{}||malformed_call");
}

#[test]
fn a_reply_that_is_cut_off_after_a_call_is_only_closed() {
    let calls = [(JSON, r#"<use>{"tool": "f", "with": {"s": "x"}}"#), (XML, "<use>f<a s>x</a></use>")];
    for (form, call) in calls {
        let model = setup(form);
        let closed = format!("{}</use>", call.trim_end_matches("</use>"));
        for (reply, whole) in
            [(call.to_owned(), closed.clone())].into_iter().chain(["wait\"}", "<use>", "</s>"].map(|more| {
                (format!("{closed}{more}"), format!("{closed}{}", more.trim_end_matches("</s>")))
            }))
        {
            let mut rollout = model.chat.rollout(&Request::new(&[says("user", "q")]).unwrap()).unwrap();
            rollout.add_reply(&model.ids(&reply), None).unwrap();
            rollout.add(&json!([says("tool", "r")]).to_string()).unwrap();
            let expected = format!("<s>user:q</s><s>assistant:{whole}</s><s>tool:r</s><s>assistant:");
            assert_eq!(model.tokenizer.decode(rollout.ids()).unwrap(), expected);
        }
    }
}

#[test]
fn no_argument_is_lost_or_rounded() {
    let huge = "9".repeat(50);
    for call in
        [r#"{"tool": "f", "s": "x"}"#.to_owned(), format!(r#"{{"tool": "f", "with": {{"n": {huge}}}}}"#)]
    {
        assert_eq!(
            setup(JSON).parse(&format!("<use>{call}</use></s>")),
            format!("|<use>{call}</use>||malformed_call")
        );
    }
    assert_eq!(
        setup(XML).parse("<use>f<a n>12345678901234567890.0</a></use></s>"),
        r#"||f{"n":12345678901234567890}|"#
    );
}
