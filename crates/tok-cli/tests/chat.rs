//! `tok chat`, on a model folder with a tiny vocabulary.

use std::process::Command;

use serde_json::json;

/// The exit code, standard output and standard error.
fn chat(args: &[&str]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let end = json!({"id": 4, "content": "<end>", "special": true, "normalized": false,
        "single_word": false, "lstrip": false, "rstrip": false});
    let vocab = json!({"?": 0, "user": 1, "assistant": 2, "hi": 3, "<end>": 4});
    let tokenizer = json!({"version": "1.0", "added_tokens": [end], "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocab, "unk_token": "?"}});
    let template = "{{ opening }}{% for m in messages %}{{ m.role }} {{ m.content }}{{ eos_token }}{% endfor %}\
                    {{ 'assistant' if add_generation_prompt }}";
    let config = json!({"eos_token": "<end>", "chat_template": template});
    std::fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
    std::fs::write(folder.path().join("tokenizer_config.json"), config.to_string()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tok"));
    command.args(["chat", "--text", "text:hi <end>\tlabels:hi", "-t"]).arg(folder.path()).args(args);
    let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn text_after_mutators() {
    let (_, out, _) = chat(&["-m", "word_reverse", "--generation-prompt", "--var", "opening=Go: "]);
    assert_eq!(out, "Go: user <end> hi<end>assistant hi<end>assistant\n");
}

#[test]
fn ids_and_mask() {
    let whole = "{\"ids\":[1,3,0,0,0,4,2,3,4],\"assistant_mask\":[0,0,0,0,0,0,0,1,1]}\n";
    assert_eq!(chat(&["--output", "jsonl"]).1, whole);
    let (_, out, _) = chat(&["--output", "jsonl", "--max-length", "3", "--truncate-side", "left"]);
    assert_eq!(out, "{\"ids\":[2,3,4],\"assistant_mask\":[0,1,1]}\n");
    assert!(chat(&["--output", "jsonl", "--max-length", "3"]).2.contains("left no token of the assistant's"));
}

#[test]
fn mistakes() {
    assert_eq!(chat(&["--marker", "<none>"]).0, 2);
    let (code, _, message) = chat(&["--template-name", "rag"]);
    assert!(code == 1 && message.contains("it has default"), "{message}");
}
