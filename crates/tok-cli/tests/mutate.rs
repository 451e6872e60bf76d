//! `tok mutate` and `tok stats`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const TURNS: &str = "text:p1\\np2\\nA\tlabels:a\ntext:B\tlabels:b\tepisode_done:True\n";
const WORDS: &str = r#"{"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}}"#;

/// Runs in a folder with `files`. Gives the exit code, standard output and standard error.
fn tok(args: &str, files: &[(&str, &str)]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("turns", TURNS), ("words.json", WORDS)].iter().chain(files) {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let output =
        Command::new(env!("CARGO_BIN_EXE_tok")).args(args.split(' ')).current_dir(&folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn mutates_and_converts() {
    let (_, out, _) = tok("mutate turns --mutator episode_reverse --to sharegpt", &[]);
    let said = [("human", "p1\np2\nB"), ("gpt", "a"), ("human", "A"), ("gpt", "b")];
    let expected =
        json!([{"conversations": said.map(|(from, value)| json!({"from": from, "value": value}))}]);
    assert_eq!(serde_json::from_str::<Value>(&out).unwrap(), expected);
    let (_, view, _) = tok("mutate --show turns -m last_turn", &[]);
    assert_eq!((view.matches("── before").count(), view.matches("── after").count()), (1, 2));
    assert!(tok("mutate --list", &[]).1.contains("turn_shuffle, shuffle_turns"));
}

#[test]
fn each_data_set_has_its_own_mutators() {
    let args = "mutate --dataset turns:mutators=flatten:weight=2 --dataset other:mutators=word_reverse -m control_tokens(X)";
    let (_, out, _) = tok(args, &[("other", r#"{"messages": [{"role": "user", "content": "y z"}]}"#)]);
    let mut texts: Vec<&str> = out.lines().filter_map(|line| line.split('\t').next()).collect();
    texts.sort_unstable();
    assert_eq!(texts, ["text:X z y", r"text:p1\np2\nA\na\nX B", r"text:p1\np2\nX A"]);
}

#[test]
fn mistakes_and_bad_lines() {
    let (code, _, message) = tok("mutate turns -m flaten", &[]);
    assert!(code == 2 && message.contains("did you mean flatten?"), "{message}");
    let bad = format!("{TURNS}text:C\tstray\n{TURNS}");
    let (code, out, message) = tok("mutate bad", &[("bad", &bad)]);
    assert!(code == 1 && out == TURNS && message.contains("bad: line 3"), "{message}");
    let (code, out, message) = tok("mutate bad --skip-bad-lines", &[("bad", &bad)]);
    assert!(code == 0 && out == TURNS.repeat(2) && message.ends_with("skipped 1 bad line\n"), "{message}");
}

#[test]
fn results_come_before_the_input_ends() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tok"));
    command.args(["mutate", "-m", "flatten"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let (mut child, mut line) = (command.spawn().unwrap(), String::new());
    child.stdin.as_mut().unwrap().write_all(TURNS.as_bytes()).unwrap();
    let mut out = BufReader::new(child.stdout.take().unwrap());
    out.read_line(&mut line).unwrap();
    assert_eq!(line, "text:p1\\np2\\nA\tlabels:a\tepisode_done:True\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn statistics() {
    let lines: String = (1..=100).map(|length| "w ".repeat(length) + "\n").collect();
    let stats = |args: &str| -> Value {
        let (_, out, message) =
            tok(&format!("stats -t words.json --output jsonl {args}"), &[("lines", &lines)]);
        serde_json::from_str(&out).expect(&message)
    };
    assert_eq!((&stats("turns")["episodes"], &stats("turns turns")["examples"]), (&json!(1), &json!(4)));
    let flat = stats("turns -m flatten");
    assert_eq!([&flat["episodes"], &flat["text"]["min"], &flat["text"]["max"]], [2, 3, 5]);
    let tokens = &stats("lines --input lines")["tokens"];
    assert_eq!(
        ["min", "mean", "p50", "p99", "max"].map(|key| tokens[key].as_f64().unwrap()),
        [1., 50.5, 50., 99., 100.]
    );
    assert_eq!(tokens["histogram"][9], json!({"from": 91, "to": 100, "count": 10}));
    assert_eq!(stats("lines lines")["tokens"]["total"], 2 * 5050);
}
