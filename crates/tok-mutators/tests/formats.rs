//! Reading and writing the four formats.

use std::io::BufReader;

use proptest::prelude::*;
use serde_json::Value;
use tok_mutators::{Episode, Error, Example, Format, Reader, Writer};

const FORMATS: [Format; 4] = [Format::Parlai, Format::Conversations, Format::OpenAi, Format::ShareGpt];

const OPENAI: &str = concat!(
    r#"{"id": 12345678901234567890123, "messages": [{"role": "system", "content": "S"}, {"role": "developer", "content": "D"}, "#,
    r#"{"role": "assistant", "content": "first"}, {"role": "user", "content": "C:\\new\\table|\r", "name": "n"}, "#,
    r#"{"role": "assistant", "content": null, "tool_calls": [{"z": 1.50, "a": "|"}]}, {"role": "tool", "content": "ok", "tool_call_id": "1"}, "#,
    r#"{"role": "assistant", "content": "done", "weight": 0}, {"role": "assistant", "content": "more"}, {"role": "system", "content": "later"}, "#,
    r#"{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "look"}]}, {"role": "user", "content": ""}], "tools": [{}]}"#,
    "\n",
    r#"{"messages": []}"#,
    "\n"
);
const PARLAI: &str = "id:t\ttext:p\\nA\tlabels:a|b__PIPE__c\tlabel_candidates:a|z\treward:1.5\ttext_candidates:x|y\n\
                      text:\tlabels:\ntext:B\tepisode_done:True\ttopic:x:y\n";
const CONVERSATIONS: &str = concat!(
    r#"{"dialog": [[{"id": "context", "text": "inline"}, {"id": "x", "text": "A", "score": 1}, {"id": "y", "text": "a"}, {"id": "x", "text": "B"}]], "#,
    r#""metadata_path": "m", "context": [{"id": "context", "text": "persona"}]}"#,
    "\n"
);
const SHAREGPT: &str = concat!(
    r#"{"conversations": [{"from": "user", "value": "A"}, {"from": "function_call", "value": "{\"name\": \"f\"}"}, "#,
    r#"{"from": "observation", "value": "1"}, {"from": "chatgpt", "value": "a"}], "tools": "[]", "system": "S"}"#,
    "\n"
);

fn read(text: &str) -> Vec<Episode> {
    Reader::new("file", text.as_bytes()).collect::<Result<_, _>>().unwrap()
}

fn write(episodes: &[Episode], format: Format) -> String {
    let (mut writer, mut out) = (Writer::new(format), Vec::new());
    episodes.iter().for_each(|episode| writer.write(episode, &mut out));
    String::from_utf8(out).unwrap()
}

/// Each episode's texts, or the line of an error.
fn outline(text: &str) -> Vec<String> {
    let describe = |item: Result<Episode, Error>| match item {
        Ok(episode) => episode.iter().map(|turn| turn.text.as_str()).collect::<Vec<_>>().join("+"),
        Err(Error::BadLine { line, .. }) => format!("line {line}"),
        Err(error) => panic!("{error}"),
    };
    Reader::new("file", text.as_bytes()).map(describe).collect()
}

#[test]
fn each_format_is_detected_and_written_back_as_it_was() {
    for (text, format) in [PARLAI, CONVERSATIONS, OPENAI, SHAREGPT].into_iter().zip(FORMATS) {
        assert_eq!(Format::detect(text), Some(format));
        assert_eq!(write(&read(text), format), text);
    }
    assert_eq!(Format::detect("[\n {\"conversations\": [{\"fr"), Some(Format::ShareGpt));
    assert_eq!(["Some prose.", "{\"text\": \"a\"}", "[1] A note", ""].map(Format::detect), [None; 4]);
}

#[test]
fn nothing_is_lost_on_the_way_through_another_format() {
    let values =
        |text: &str| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    for format in FORMATS {
        assert_eq!(write(&read(&write(&read(PARLAI), format)), Format::Parlai), PARLAI, "{format}");
        assert_eq!(
            values(&write(&read(&write(&read(OPENAI), format)), Format::OpenAi)),
            values(OPENAI),
            "{format}"
        );
    }
}

#[test]
fn what_a_format_cannot_hold_is_noted() {
    let notes = |text, format| {
        let mut writer = Writer::new(format);
        writer.write(&read(text)[0], &mut Vec::new());
        writer.notes().map(|(note, _)| note).collect::<String>()
    };
    assert!(
        ["tool calls", "system prompt", "escape"]
            .iter()
            .all(|topic| notes(OPENAI, Format::Parlai).contains(topic))
    );
    assert!(notes(PARLAI, Format::OpenAi).contains("candidates"));
    assert_eq!(notes(OPENAI, Format::OpenAi) + &notes(PARLAI, Format::Parlai), "");
}

#[test]
fn sharegpt_function_calls_become_tool_calls() {
    let record: Value = serde_json::from_str(&write(&read(SHAREGPT), Format::OpenAi)).unwrap();
    assert_eq!(record["messages"][2]["tool_calls"][0]["function"]["name"], "f");
    assert_eq!((&record["messages"][3]["role"], record.get("tools")), (&"tool".into(), None));
    let id = &record["messages"][2]["tool_calls"][0]["id"];
    assert!(id.is_string() && record["messages"][3]["tool_call_id"] == *id);
}

#[test]
fn spelled_calls_are_written_in_openais_form() {
    let calls = r#"[{"name": "f", "arguments": {"a": 1.50}}, {"id": "call00009", "function": {"name": "g", "arguments": "{}"}}]"#;
    let results =
        r#"{"role": "tool", "content": "2", "tool_call_id": "call00009"}, {"role": "tool", "content": "1"}"#;
    let text = format!(r#"{{"messages": [{{"role": "function_call", "content": {calls:?}}}, {results}]}}"#);
    let mut out = Vec::new();
    Writer::new(Format::OpenAi).write(&read(&text)[0], &mut out);
    let record: Value = serde_json::from_slice(&out).unwrap();
    let expected = serde_json::json!([
        {"id": "call00001", "type": "function", "function": {"name": "f", "arguments": "{\"a\": 1.50}"}},
        {"id": "call00009", "type": "function", "function": {"name": "g", "arguments": "{}"}},
    ]);
    assert_eq!(record["messages"][0]["tool_calls"], expected);
    assert_eq!(record["messages"][2]["tool_call_id"], "call00001");
}

#[test]
fn parlais_own_faults_are_avoided() {
    assert_eq!(outline("text:A\tepisode_done:False\ntext:B\tepisode_done:True\ntext:C"), ["A+B", "C"]);
    assert_eq!(outline("\u{FEFF}\r\ntext:A\r\n\r\ntext:B\r\nbad\r\n"), ["line 5", "A+B"]);
    assert_eq!(outline("text:A\rtext:B\r"), ["A+B"]);
    assert_eq!(outline("text:A\rB\\x\n"), ["A\rB\\x"]);
    assert_eq!(outline("text:A\ntext:B\tstray\tepisode_done:True\ntext:C\n"), ["line 2", "A", "C"]);
    assert_eq!(outline("text:A\tepisode_done:maybe\ntext:A\ttext:B\n"), ["line 1", "line 2"]);
}

#[test]
fn reading_goes_on_after_a_bad_record() {
    let good = r#"{"messages": [{"role": "user", "content": "]}\""}]}"#;
    let lines = format!("junk\n{good}\n{{\"messages\": 3}}\n{{\"messages\": [\n\n{good}");
    assert_eq!(outline(&lines), ["line 1", "]}\"", "line 3", "line 4", "]}\""]);
    assert_eq!(
        outline(&format!("[{good},\n{{\n\"a\" 1}},\n7, {good}]")),
        ["]}\"", "line 3", "line 4", "]}\""]
    );
    assert_eq!(outline(&format!("[\n{good},\n")), ["]}\"", "line 2"]);
    assert_eq!(outline("[]"), [""; 0]);
}

#[test]
fn no_speaker_goes_unseen() {
    let line = |role| format!("{{\"messages\": [{{\"role\": \"{role}\", \"content\": \"A\"}}]}}\n");
    assert_eq!(outline(&[" User", "human", "customer"].map(line).concat()), ["A", "A", "line 3"]);
    assert_eq!(outline("Text:A\tlabels:a"), ["line 1"]);
}

proptest! {
    #[test]
    fn any_text_survives(text in r"(\\|n|t|\n|\t|\r|\||_|__|PIPE|CR|US|:|é| |plain and long enough){1,12}") {
        let episodes = [vec![Example::new(&text).label(&text).label(&text)]];
        for format in FORMATS {
            let back = read(&write(&episodes, format)).remove(0).remove(0);
            prop_assert_eq!((&back.text, &back.labels), (&text, &episodes[0][0].labels));
        }
    }

    #[test]
    fn any_input_ends_without_a_panic(text in r#"(\[|\]|\{|\}|,|"|\\|\n|\r|\t|text:|é|"dialog":|"messages":){0,16}"#, size in 1..8usize) {
        let reader = Reader::new("file", BufReader::with_capacity(size, text.as_bytes()));
        prop_assert!(reader.take(100).count() <= text.len() + 1);
    }
}

#[test]
fn a_failed_download_is_called_what_it_is() {
    for (file, name) in
        [("version https://git-lfs.github.com/spec/v1\n", "Git LFS"), ("<!DOCTYPE html>\n", "HTML")]
    {
        let message = Reader::new("", file.as_bytes()).next().unwrap().unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
}

/// Found by the fuzzer: it was read, and then written as a file that was refused.
#[test]
fn a_bad_role_in_parlai_text_is_refused() {
    let line = concat!("text:a\t", r#"steps.json:[{"role": "%bot", "content": "b"}]"#);
    let message = Reader::new("", line.as_bytes()).next().unwrap().unwrap_err().to_string();
    assert!(message.contains("line 1: the role \"%bot\""), "{message}");
}

/// Each line is what Python's `json.dumps` writes.
#[test]
fn pythons_nan_is_kept_in_a_field_that_is_not_read() {
    let lines = [
        (
            Format::OpenAi,
            r#"{"score": NaN, "messages": [{"role": "user", "content": "\" NaN", "p": [-Infinity]}]}"#,
        ),
        (Format::ShareGpt, r#"{"conversations": [{"from": "human", "value": "\" NaN", "p": Infinity}]}"#),
        (Format::Conversations, r#"{"dialog": [[{"id": "Ann", "text": "\" NaN", "p": NaN}]]}"#),
    ];
    for (format, line) in lines {
        let episode = &read(line)[0];
        assert_eq!(episode[0].text, "\" NaN");
        let mut out = Vec::new();
        Writer::new(format).write(episode, &mut out);
        assert_eq!(String::from_utf8(out).unwrap().trim_end(), line);
    }
}
