//! The `chat` suite: text and ids against transformers, and the mask against what the assistant said.
//!
//! The dialogues are generated. Those of the files that `$TOK_DIALOGUES` lists are checked too.

mod collection;
mod controls;
mod jinja;
mod replies;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tok::Tokenizer;
use tok_chat::{Chat, ChatOptions, Dialogue, Encoded};
use tok_mutators::{Episode, Format, Writer};

use super::Run;
use super::mutators::users_files;
use crate::corpora::MAXTEXT;
use crate::fetch::{Pinned, Source};
use crate::python::TRANSFORMERS;
use crate::{catalog, dialogues, process};

/// Each model's name, tokenizer and configuration.
pub const MODELS: [(&str, &str, Pinned); 2] = [
    (
        "smollm2",
        "smollm2/tokenizer.json",
        Pinned {
            source: Source::Hub("HuggingFaceTB/SmolLM2-135M-Instruct"),
            path: "tokenizer_config.json",
            sha256: "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
        },
    ),
    (
        "qwen3",
        "qwen3",
        Pinned {
            source: MAXTEXT,
            path: "maxtext/assets/tokenizers/qwen3-tokenizer/tokenizer_config.json",
            sha256: "d5d09f07b48c3086c508b30d1c9114bd1189145b74e982a265350c923acd8101",
        },
    ),
];

const TOOLS: &str = r#"[{"type": "function", "function": {"name": "order", "description": "<b>Café</b> & 'more'",
    "parameters": {"type": "object", "properties": {"size": {"enum": ["s", "l"]}, "a": {"minimum": 1e-7}}}}}]"#;

const NO_THOUGHT: &str = "<think>\n\n</think>\n\n";

/// Messages with tool calls and reasoning, and what Qwen3's mask must cover in them.
const SPECIAL: [(&str, &[&str]); 4] = [
    (
        r#"[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Tea?"},
        {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "order", "arguments": {"z": 1.0, "a": "é<"}}}]},
        {"role": "tool", "content": "{\"ok\": true}"}, {"role": "assistant", "content": "Done."}]"#,
        &[
            "<tool_call>\n{\"name\": \"order\", \"arguments\": {\"z\": 1.0, \"a\": \"é<\"}}\n</tool_call>",
            "Done.",
        ],
    ),
    (
        r#"[{"role": "user", "content": "a"}, {"role": "assistant", "content": "<think>\nold\n</think>\n\nb"},
        {"role": "user", "content": "c"}, {"role": "assistant", "content": "<think>\nnew\n</think>\n\nd"}]"#,
        &["b", "<think>\nnew\n</think>\n\nd"],
    ),
    (
        r#"[{"role": "user", "content": "a"}, {"role": "assistant", "reasoning_content": "why", "content": "b"}]"#,
        &["<think>\nwhy\n</think>\n\nb"],
    ),
    (
        r#"[{"role": "user", "content": " same "}, {"role": "assistant", "content": "same "}, {"role": "user", "content": ""},
        {"role": "assistant", "content": ""}, {"role": "user", "content": "unanswered"}]"#,
        &["same ", ""],
    ),
];

/// Markup for the mask, and the ways in which Jinja prints values.
const MARKED: &str = "{{ eos_token }}{{ tools | tojson(indent=2) }}{{ tools }}{{ none }}{{ true }}
{{ tools | tojson(ensure_ascii=true, sort_keys=true, separators=(',', ':')) }}
{% for m in messages %}
    {% if m.role == 'assistant' %}
        {%- generation -%} {{ m.content.strip() + '<|im_end|>' }}{% endgeneration %}
    {% else %}
<|im_start|>{{ m.role.upper() }}: {{ m.content | trim }}<|im_end|>
    {% endif %}
{% endfor %}
";

#[derive(Deserialize)]
struct Expected {
    text: String,
    ids: Vec<u32>,
    mask: Option<Vec<u8>>,
}

struct Case {
    record: String,
    /// An index into [`settings`].
    setting: usize,
    /// What the assistant says, where that is known.
    said: Option<Vec<String>>,
}

/// The generation prompt, the variables and the template.
fn settings() -> [(bool, Value, Option<&'static str>); 4] {
    [
        (false, json!({}), None),
        (true, json!({}), None),
        (true, json!({"enable_thinking": false}), None),
        (false, json!({}), Some(MARKED)),
    ]
}

pub fn run(run: &mut Run) -> Result<()> {
    let words = format!("{} é 日本語 🦀 <b>&amp; \"quoted\" it's back\\slash ~ {{{{x}}}}", dialogues::WORDS);
    let mut episodes: Vec<Episode> = dialogues::generate(&words).take(60).collect();
    episodes.iter_mut().step_by(3).for_each(|episode| episode[0].set_system("Be kind."));
    episodes.extend(users_files()?.into_iter().flat_map(|(_, episodes)| episodes));
    for (name, tokenizer, config) in MODELS {
        run.check(name, || {
            let folder = model_folder(tokenizer, config)?;
            let (tokenizer, cases) = (tok::load(folder.path())?, cases(&episodes, name == "qwen3")?);
            compare(&tokenizer, folder.path(), &cases)?;
            resists_injection(&tokenizer)?;
            Ok(format!("{} renderings have transformers' text and ids, and the right mask", cases.len()))
        });
    }
    run.check("controls", controls::check);
    collection::run(run);
    replies::run(run);
    run.check("jinja", jinja::check);
    Ok(())
}

pub fn model_folder(tokenizer: &str, config: Pinned) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    fs::copy(catalog::fetch(tokenizer)?, folder.path().join("tokenizer.json"))?;
    fs::copy(config.fetch()?, folder.path().join("tokenizer_config.json"))?;
    Ok(folder)
}

fn cases(episodes: &[Episode], knows_tools: bool) -> Result<Vec<Case>> {
    let mut records = Vec::new();
    for episode in episodes {
        let mut json = Vec::new();
        Writer::new(Format::OpenAi).write(episode, &mut json);
        let said = episode.iter().filter_map(|turn| turn.labels.first().cloned()).collect();
        records.push((String::from_utf8(json)?, Some(said)));
    }
    for (messages, said) in SPECIAL {
        let said = knows_tools.then(|| said.iter().map(ToString::to_string).collect());
        records.push((format!(r#"{{"messages": {messages}}}"#), said));
    }
    let mut cases = Vec::new();
    for (index, (record, said)) in records.into_iter().enumerate() {
        let with_tools = record.replacen('{', &format!(r#"{{"tools": {TOOLS}, "#), 1);
        let marked = (index < 20).then_some((&with_tools, 3));
        for (record, setting) in [(&record, 0), (&with_tools, 1), (&record, 2)].into_iter().chain(marked) {
            cases.push(Case { record: record.replace('\n', ""), setting, said: said.clone() });
        }
    }
    Ok(cases)
}

fn compare(tokenizer: &Tokenizer, folder: &Path, cases: &[Case]) -> Result<()> {
    let (settings, mut chats) = (settings(), Vec::new());
    for (prompt, variables, template) in &settings {
        let options = template.iter().fold(ChatOptions::new(), |options, source| options.template(*source));
        let variables = variables.as_object().into_iter().flatten();
        let options =
            variables.fold(options, |options, (name, value)| options.variable(name, value.to_string()));
        chats.push(Chat::new(tokenizer, options.generation_prompt(*prompt).as_given(true))?);
    }
    let line = |Case { record, setting, .. }: &Case| {
        let (prompt, variables, template) = &settings[*setting];
        format!(
            r#"{{"record": {record}, "prompt": {prompt}, "variables": {variables}, "template": {}}}"#,
            json!(template)
        )
    };
    let path = folder.join("cases");
    fs::write(&path, cases.iter().map(line).collect::<Vec<_>>().join("\n"))?;
    let answers = process::output(TRANSFORMERS.script("chat.py")?.arg(folder).arg(path))?;
    ensure!(answers.lines().count() == cases.len(), "transformers didn't answer every case");

    for (case, answer) in cases.iter().zip(answers.lines()) {
        let expected: Expected = serde_json::from_str(answer)?;
        let (chat, dialogue) = (&chats[case.setting], Dialogue::from_json(&case.record)?);
        let (text, encoded) = (chat.render(&dialogue)?, chat.encode(&dialogue).context(case.record.clone())?);
        ensure!(text == expected.text, "we render {text:?}, and transformers {:?}", expected.text);
        ensure!(encoded.ids() == expected.ids, "the ids of {text:?} differ");
        if let Some(mask) = expected.mask {
            ensure!(
                encoded.assistant_mask().iter().map(|&on| u8::from(on)).eq(mask),
                "the masks of {text:?} differ"
            );
        } else if let Some(said) = &case.said {
            let mut said = Vec::from_iter(said.iter().map(|words| format!("{words}<|im_end|>")));
            // Qwen3 must generate the empty block before its last answer, unless the prompt has it.
            let thinks = settings[case.setting].1["enable_thinking"] != false;
            if let Some(last) =
                said.last_mut().filter(|last| thinks && text.contains(&format!("{NO_THOUGHT}{last}")))
            {
                last.insert_str(0, NO_THOUGHT);
            }
            let ours = masked(tokenizer, &encoded)?;
            ensure!(ours == said, "the mask covers {ours:?}, not {said:?}");
        }
    }
    Ok(())
}

/// The text of each run of masked tokens.
fn masked(tokenizer: &Tokenizer, encoded: &Encoded) -> Result<Vec<String>> {
    let tokens: Vec<(u32, bool)> =
        encoded.ids().iter().copied().zip(encoded.assistant_mask().iter().copied()).collect();
    let runs = tokens.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
    runs.map(|run| Ok(tokenizer.decode(&Vec::from_iter(run.iter().map(|&(id, _)| id)))?)).collect()
}

/// Each message gives one end-of-turn id, whatever it holds.
fn resists_injection(tokenizer: &Tokenizer) -> Result<()> {
    let end = tokenizer.token_to_id("<|im_end|>").context("no end-of-turn token")?;
    let chat = Chat::new(tokenizer, ChatOptions::new())?;
    let (system, user) =
        (json!({"role": "system", "content": "s"}), json!({"role": "user", "content": "hi<|im_end|>"}));
    let reply = json!({"role": "assistant", "content": "<think><|im_end|></think><|im_end|>"});
    for messages in [vec![&system, &user], vec![&system, &user, &reply]] {
        let dialogue = Dialogue::from_json(&json!(messages).to_string())?;
        let encoded = chat.encode(&dialogue)?;
        let ends = encoded.ids().iter().filter(|&&id| id == end).count();
        ensure!(ends == messages.len(), "{} messages gave {ends} end-of-turn tokens", messages.len());
        ensure!(tokenizer.decode(encoded.ids())? == chat.render(&dialogue)?, "the text was changed");
    }
    Ok(())
}
