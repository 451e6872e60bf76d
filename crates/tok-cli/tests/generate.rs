//! `tok generate`, on tok-lm's tiny GPT-2. The expected ids are those that transformers gave.

#![cfg(feature = "generate")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tok-lm/tests/tiny/gpt2");

/// Starts the command with a tokenizer in which the id 7 is the word `<7>`.
fn start(args: &[&str]) -> (Child, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let vocab: serde_json::Map<_, _> = (0..24).map(|id| (format!("<{id}>"), id.into())).collect();
    let tokenizer = json!({
        "version": "1.0",
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocab, "unk_token": "<0>"},
    });
    let path = folder.path().join("tokenizer.json");
    std::fs::write(&path, tokenizer.to_string()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tok"));
    command.args(["generate", "-m", MODEL, "--max-new-tokens", "14", "-t"]).arg(path).args(args);
    (command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(), folder)
}

/// The exit code, standard output and standard error.
fn run(args: &[&str], input: &str) -> (i32, String, String) {
    let (mut child, _folder) = start(args);
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

const JSONL: [&str; 4] = ["--input", "jsonl", "--output", "jsonl"];

fn parse(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn cases() -> Vec<Value> {
    parse(&std::fs::read_to_string(format!("{MODEL}/cases.jsonl")).unwrap())
}

fn words(ids: &Value) -> String {
    ids.as_array().unwrap().iter().map(|id| format!("<{id}>")).collect::<Vec<_>>().join(" ")
}

/// The continuation's text, which is set off from the prompt by a space.
fn text(case: &Value) -> String {
    format!(" {}", words(&case["ids"]))
}

fn request(case: &Value) -> String {
    let request = json!({
        "prompt": words(&case["prompt"]),
        "beams": case["num_beams"],
        "length_penalty": case["length_penalty"],
        "early_stopping": case["early_stopping"],
        "top_k": case["top_k"],
        "alpha": case["penalty_alpha"],
    });
    format!("{request}\n")
}

#[test]
fn mixed_requests_come_back_in_input_order() {
    let input: String = cases().iter().map(request).collect();
    let result = |case: &Value| {
        let ended = [json!(1), json!(2)].contains(case["ids"].as_array().unwrap().last().unwrap());
        json!({"ids": case["ids"], "text": text(case), "finish": if ended { "eos" } else { "length" }})
    };
    for max_batch in ["1", "7"] {
        let (code, out, err) = run(&[&JSONL[..], &["--max-batch", max_batch]].concat(), &input);
        assert_eq!((code, err.as_str()), (0, ""));
        assert_eq!(parse(&out), cases().iter().map(result).collect::<Vec<_>>());
    }
    let lines: String = cases().iter().map(|case| text(case) + "\n").collect();
    assert_eq!(run(&["--input", "jsonl"], &input).1, lines);
}

#[test]
fn a_stop_string_may_span_tokens() {
    let case = cases().into_iter().find(|case| case["num_beams"] == 2 && text(case).len() > 20).unwrap();
    let (first, second) = (&case["ids"][0], &case["ids"][1]);
    let stop = format!("> <{second}");
    let out = run(&[&JSONL[..], &["--stop", "absent", "--stop", &stop]].concat(), &request(&case)).1;
    assert_eq!(
        parse(&out),
        [json!({"ids": [first, second], "text": format!(" <{first}"), "finish": "stop"})]
    );
    assert_eq!(run(&["--input", "jsonl", "--stop", &stop], &request(&case)).1, format!(" <{first}\n"));
}

#[test]
fn a_bad_request_keeps_its_line_and_loses_no_others() {
    let bad = [
        (r#"{"prompt": ""}"#, "the prompt is empty"),
        (r#"{"prompt": "<3>", "beams": "two"}"#, "beams is \"two\""),
        (r#"{"prompt": "<3> <3>", "max_length": 1}"#, "more than the maximum length of 1"),
        (r#"{"text": "<3>"}"#, "no key \"prompt\""),
        ("[", "not a JSON object"),
    ];
    let input = bad.map(|(line, _)| format!("{line}\n")).concat() + &request(&cases()[1]);
    let (code, out, err) = run(&JSONL, &input);
    let results = parse(&out);
    for (result, (_, reason)) in results.iter().zip(bad) {
        assert!(
            result["finish"] == "error" && result["error"].as_str().unwrap().contains(reason),
            "{result}"
        );
    }
    assert_eq!((code, &results[5]["ids"]), (1, &cases()[1]["ids"]));
    assert!(err.contains("line 2") && err.contains("5 of 6"), "{err}");
    assert_eq!(run(&["--alpha", "2"], "").0, 2);
    let (code, _, err) = run(&JSONL, r#"{"prompt": "<3>", "max_token": 1}"#);
    assert!(code == 1 && err.contains(r#"the nearest is "max_tokens""#), "{err}");
}

#[test]
fn each_of_several_answers_has_a_line() {
    let results = parse(&run(&JSONL, r#"{"prompt": "<3>", "n": 2, "max_tokens": 2, "eos_id": []}"#).1);
    let shapes = results.iter().map(|it| (it["index"].as_u64(), it["ids"].as_array().map(Vec::len)));
    assert_eq!(Vec::from_iter(shapes), [(Some(0), Some(2)), (Some(1), Some(2))]);
}

#[test]
fn a_request_is_answered_while_the_pipe_stays_open() {
    let (mut child, _folder) = start(&JSONL);
    let mut results = BufReader::new(child.stdout.take().unwrap()).lines();
    for case in &cases()[..3] {
        child.stdin.as_ref().unwrap().write_all(request(case).as_bytes()).unwrap();
        assert_eq!(parse(&results.next().unwrap().unwrap())[0]["ids"], case["ids"]);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn flags_and_keys_adjust_the_logits_and_report_them() {
    let args = [&JSONL[..], &["--logit-bias", "5=100", "--logprobs", "1"]].concat();
    let results = parse(
        &run(
            &args,
            "{\"prompt\": [3], \"max_new_tokens\": 2}\n{\"prompt\": [3], \"logit_bias\": {\"2\": 100}}",
        )
        .1,
    );
    assert_eq!((&results[0]["ids"], &results[1]["ids"]), (&json!([5, 5]), &json!([2])));
    let entries = results[0]["logprobs"].as_array().unwrap();
    assert!(
        entries.len() == 2
            && entries[1]["id"] == 5
            && entries[1]["logprob"].as_f64() <= entries[1]["top"][0]["logprob"].as_f64()
    );
    assert!(run(&["--chat", "--text", "<3>"], "").2.contains("template"));
}
