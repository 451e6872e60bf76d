//! Requests as JSON, on tok-lm's tiny GPT-2, in which the id 7 is the letter `h`.

use tok_batch::generate::Config;
use tok_chat::{Chat, ChatOptions};
use tok_generate::{Error, Finish, Generator, Problem, Prompt, Update};
use tok_lm::Model;
use tok_pipeline::Tokenizer;
use tok_pipeline::spec::{self, AddedToken, Spec, Vocab};

fn generator(config: Config) -> Generator<Model> {
    let tokens = r#"a <s> </s> d e f g h i j { } " : , [ ] 0 1 2 ": é gh"#.split(' ').chain([" "]);
    let (vocab, scores) = (Vocab::from_tokens(tokens).unwrap(), vec![-1.0; 24]);
    let mut spec = Spec::new(spec::Model::Unigram { vocab, scores, unknown: None, byte_fallback: false });
    (spec.added_tokens, spec.decoders) =
        (vec![AddedToken::special("<s>", 1), AddedToken::special("</s>", 2)], Some(vec![]));
    let template =
        "{% for m in messages %}{{ m.content }}</s>{% endfor %}{% if add_generation_prompt %}<s>{% endif %}";
    spec.metadata.chat_templates.insert("default".into(), template.into());
    let model = Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../tok-lm/tests/tiny/gpt2")).unwrap();
    Generator::new(model, Tokenizer::new(spec).unwrap(), config).unwrap()
}

fn answer(generator: &mut Generator<Model>, json: &str) -> Result<Update, Error> {
    let (prompt, options) = Prompt::from_json(json, "prompt")?;
    generator.submit(&prompt, &options)?;
    let mut result = Update::default();
    while !generator.is_idle() {
        generator.step().into_iter().for_each(|update| result.append(update));
    }
    Ok(result)
}

fn ask(json: &str) -> Update {
    answer(&mut generator(Config::new()), json).unwrap()
}

const SEARCHES: [&str; 4] =
    [r#""seed": 0"#, r#""beams": 3"#, r#""alpha": 0.5"#, r#""temperature": 2, "seed": 0"#];

#[test]
fn a_text_its_ids_and_a_chat_are_the_same_prompt() {
    let chat = ask(r#"{"messages": [{"role": "user", "content": "hi"}], "max_new_tokens": 9}"#);
    let ids = ask(r#"{"prompt": [7, 8, 2, 1], "max_new_tokens": 9, "skip_special_tokens": true}"#);
    assert_eq!((&chat.ids, &chat.text, &chat.finish), (&ids.ids, &ids.text, &ids.finish));
    assert_eq!(ids.message(), None);
    assert_eq!(chat.ids, ask(r#"{"prompt": "hi</s><s>", "max_new_tokens": 9}"#).ids);
}

#[test]
fn each_token_has_the_logprob_that_it_has_after_the_same_prompt() {
    for search in SEARCHES {
        let result = ask(&format!(
            r#"{{"prompt": [7], "logprobs": 2, "repetition_penalty": 3, "max_new_tokens": 8, {search}}}"#
        ));
        let logprobs = result.logprobs.unwrap();
        assert_eq!(Vec::from_iter(logprobs.iter().map(|it| it.id)), result.ids, "{search}");
        for (at, found) in logprobs.iter().enumerate() {
            let prompt = [&[7], &result.ids[..at]].concat();
            let all = ask(&format!(r#"{{"prompt": {prompt:?}, "logprobs": 24, "max_new_tokens": 1}}"#))
                .logprobs
                .unwrap()
                .remove(0)
                .top;
            assert!((all.iter().map(|it| it.1.exp()).sum::<f32>() - 1.0).abs() < 1e-4);
            assert!(
                (all.iter().find(|it| it.0 == found.id).unwrap().1 - found.logprob).abs() < 1e-3,
                "{search}"
            );
            assert_eq!([found.top[0].0, found.top[1].0], [all[0].0, all[1].0]);
        }
    }
}

#[test]
fn a_reused_start_gives_the_same_logits_to_the_bit() {
    let mut reusing = generator(Config::new().prefix_cache_tokens(100));
    for prompt in ["defghijdefghija", "defghijdefgaaa", "defghijdefghijah"] {
        let json = format!(r#"{{"prompt": "{prompt}", "logprobs": 24, "max_new_tokens": 3}}"#);
        assert_eq!(answer(&mut reusing, &json).unwrap().logprobs, ask(&json).logprobs);
    }
    assert!(reusing.stats().reused_tokens > 16);
}

#[test]
fn the_models_defaults_apply_only_on_request() {
    let mut own = generator(Config::new())
        .model_defaults(r#"{"do_sample": true, "temperature": 5.0, "max_length": 3}"#);
    let mut ids = |json: &str| answer(&mut own, json).unwrap().ids;
    assert_eq!(ids(r#"{"prompt": "hi"}"#), ask(r#"{"prompt": "hi"}"#).ids);
    assert_eq!(
        ids(r#"{"prompt": "hi", "model_defaults": true, "seed": 1}"#),
        ask(r#"{"prompt": "hi", "temperature": 5, "seed": 1}"#).ids
    );
    assert_eq!(
        ids(r#"{"prompt": "hi", "model_defaults": true, "beams": 2}"#),
        ask(r#"{"prompt": "hi", "beams": 2}"#).ids
    );
}

#[test]
fn a_bad_request_names_its_fault() {
    for (keys, fault) in [
        (r#""messages": []"#, "not both"),
        (r#""logit_bias": {"x": 1}"#, "not a token's id"),
        (r#""min_p": 2"#, "min_p"),
        (r#""repetition_penalty": 0"#, "repetition_penalty"),
        (r#""regex": "a", "stop": "b""#, "stop string"),
        (r#""regex": "(""#, "regex"),
        (r#""max_token": 5"#, r#"the nearest is "max_tokens""#),
        (r#""tools": []"#, r#"tools needs "messages""#),
        (r#""n": 2"#, "submit_all"),
        (r#""response_format": {"type": "yaml"}"#, "response_format"),
        (r#""json_schema": {"const": 9007199254740993}"#, "json_schema"),
    ] {
        let error =
            answer(&mut generator(Config::new()), &format!(r#"{{"prompt": "a", {keys}}}"#)).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
    assert!(
        matches!(ask(r#"{"prompt": "a", "logit_bias": {"99": 1}}"#).finish, Some(Finish::Failed(it)) if it.contains("99"))
    );
}

#[cfg(feature = "structured")]
#[test]
fn a_constrained_text_that_ends_is_valid() {
    let schema = r#"{"type": "object", "properties": {"h": {"enum": ["é", "gh"]}, "a": {"enum": [1, 2]}}, "required": ["h", "a"], "additionalProperties": false}"#;
    let valid = ["é", "gh"].map(|h| [1, 2].map(|a| format!(r#"{{"h": "{h}", "a": {a}}}"#))).concat();
    for search in SEARCHES {
        let result = ask(&format!(r#"{{"prompt": "a", "json_schema": {schema}, {search}}}"#));
        assert!(result.finish == Some(Finish::Eos) && valid.contains(&result.text), "{result:?}");
        let format =
            format!(r#"{{"type": "json_schema", "json_schema": {{"name": "it", "schema": {schema}}}}}"#);
        assert_eq!(ask(&format!(r#"{{"prompt": "a", "response_format": {format}, {search}}}"#)), result);
        let result =
            ask(&format!(r#"{{"prompt": "a", "regex": "^[0-2]{{3}}$", "min_new_tokens": 9, {search}}}"#));
        assert!(
            result.finish == Some(Finish::Eos) && result.text.len() == 3 && result.text.parse::<u8>().is_ok(),
            "{result:?}"
        );
    }
}

#[test]
fn pythons_nan_is_a_fault_only_where_it_is_read() {
    let line = r#"{"metadata": [NaN, -Infinity], "prompt": "NaN", "stop": "."}"#;
    let (prompt, options) = Prompt::from_json(line, "prompt").unwrap();
    assert!(matches!(prompt, Prompt::Text(text) if text == "NaN"));
    assert_eq!(options.stop, Some(vec![".".to_owned()]));
    let chat = r#"{"messages": [{"role": "user", "content": "hi", "score": NaN}]}"#;
    assert!(Prompt::from_json(chat, "prompt").is_ok());
    let error = Prompt::from_json(r#"{"prompt": "hi", "stop": NaN}"#, "prompt").unwrap_err();
    assert!(error.to_string().starts_with("stop is NaN"), "{error}");
}

#[test]
fn openais_keys_mean_what_ours_do() {
    let theirs = r#""model": "any", "user": "u", "stream": false, "logprobs": false, "max_tokens": 9, "max_completion_tokens": 5"#;
    let request = |keys: &str| ask(&format!(r#"{{"prompt": "hi", "eos_id": [], {keys}}}"#));
    assert_eq!(request(theirs).ids.len(), 5);
    assert_eq!(request(r#""max_tokens": 3, "temperature": 0"#), request(r#""max_new_tokens": 3"#));
    assert_eq!(request(r#""logprobs": true, "top_logprobs": 2"#), request(r#""logprobs": 2"#));
}

#[test]
fn samples_differ_unless_they_have_one_seed() {
    let sample = |keys: &str| {
        format!(r#"{{"prompt": "hi", "eos_id": [], "temperature": 100, "max_tokens": 20 {keys}}}"#)
    };
    assert_ne!(ask(&sample("")).ids, ask(&sample("")).ids);

    let (prompt, options) = Prompt::from_json(&sample(r#", "n": 2, "seed": 7"#), "prompt").unwrap();
    let mut generator = generator(Config::new());
    assert_eq!(generator.submit_all(&prompt, &options).unwrap(), [0, 1]);
    let mut choices = [Update::default(), Update::default()];
    while !generator.is_idle() {
        generator.step().into_iter().for_each(|update| choices[update.uid as usize].append(update));
    }
    assert_eq!(
        choices.map(|it| it.ids),
        [7, 8].map(|seed| ask(&sample(&format!(r#", "seed": {seed}"#))).ids)
    );
}

#[test]
fn a_skipped_special_token_can_be_a_stop_string() {
    let result =
        ask(r#"{"prompt": "hi", "skip_special_tokens": true, "stop": "<s>", "logit_bias": {"1": 100}}"#);
    assert_eq!((result.ids, result.finish), (vec![1], Some(Finish::Stop)));
}

#[test]
fn a_chats_answer_is_parsed_with_the_requests_options() {
    let template = "{% for m in messages %}{% if m.reasoning_content %}[{{ m.reasoning_content }}]{% endif %}{{ m.content }}</s><s>\
        {% endfor %}{{ '[' if enable_thinking and add_generation_prompt }}";
    let plain = generator(Config::new());
    let chat = Chat::new(plain.tokenizer(), ChatOptions::new().template(template)).unwrap();
    let mut generator = plain.chat(chat);
    for (thinks, reasoning, content) in [(true, "hhh", ""), (false, "", "hhh")] {
        let keys = format!(
            r#""chat_template_kwargs": {{"enable_thinking": {thinks}}}, "max_tokens": 3, "logit_bias": {{"7": 100}}"#
        );
        let result = answer(
            &mut generator,
            &format!(r#"{{"messages": [{{"role": "user", "content": "a"}}], {keys}}}"#),
        );
        let message = result.unwrap().message().unwrap();
        assert_eq!(
            (&*message.reasoning, &*message.content, &message.problems[..]),
            (reasoning, content, &[Problem::CutOff][..])
        );
    }
}
