//! `tok chat`, on a model folder with a tiny vocabulary.

use std::process::Command;

use serde_json::json;

/// The exit code, standard output and standard error.
fn chat(args: &[&str]) -> (i32, String, String) {
    chat_on("text:hi <end>\tlabels:hi", args)
}

fn chat_on(input: &str, args: &[&str]) -> (i32, String, String) {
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
    command.args(["chat", "--text", input, "-t"]).arg(folder.path()).args(args);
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

#[test]
fn the_trained_tokens_are_shown() {
    let (_, out, message) = chat(&["--show"]);
    assert_eq!(out, "# dialogue 1: 2 of 9 tokens trained\nuser hi <end><end>assistant ⟦hi<end>⟧\n");
    assert!(message.contains("<end> in a message") && message.contains("--allowed-special"), "{message}");
}

#[test]
fn a_special_token_can_be_allowed() {
    let allowed = "{\"ids\":[1,3,4,4,2,3,4],\"assistant_mask\":[0,0,0,0,0,1,1]}\n".to_owned();
    for token in ["<end>", "all"] {
        assert_eq!(
            chat(&["--output", "jsonl", "--allowed-special", token]),
            (0, allowed.clone(), String::new())
        );
    }
    assert_eq!(chat(&["--allowed-special", "<none>"]).0, 2);
}

#[test]
fn the_final_message_can_be_continued() {
    assert_eq!(chat(&["--continue-final-message"]).1, "user hi <end><end>assistant hi\n");
}

#[test]
fn dialogues_are_packed() {
    let (_, out, _) = chat(&["--pack", "5", "--max-length", "3", "--truncate-side", "left"]);
    let row = json!({"ids": [2, 3, 4, 4, 4], "assistant_mask": [0, 1, 1, 0, 0], "labels": [-100, 3, 4, -100, -100],
        "position_ids": [0, 1, 2, 0, 0], "seq_lengths": [3]});
    assert_eq!(serde_json::from_str::<serde_json::Value>(&out).unwrap(), row);
    let (code, _, message) = chat(&["--pack", "5"]);
    assert!(code == 1 && message.contains("dialogue 1: its 9 tokens don't fit"), "{message}");
}

#[test]
fn a_loss_stops_the_ids_unless_it_is_skipped_or_accepted() {
    let input = concat!(
        r#"{"messages": [{"role": "assistant", "content": "hi", "reasoning": "lost"}]}"#,
        "\n",
        r#"{"prompt": "hi", "chosen": "hi hi", "rejected": "hi"}"#,
    );
    let (code, _, message) = chat_on(input, &["--output", "jsonl"]);
    assert!(code == 1 && message.contains("dialogue 1: message 1: the template leaves out"), "{message}");
    for (args, lines, said) in [
        (&["--output", "jsonl", "--skip-bad-lines"][..], 2, "skipped 1 bad line"),
        (&["--output", "jsonl", "--as-given"], 3, "warning: the template leaves out"),
        (&[], 3, "warning: the template leaves out"),
    ] {
        let (code, out, message) = chat_on(input, args);
        assert!(code == 0 && out.lines().count() == lines && message.contains(said), "{out}{message}");
    }
}
