//! No command writes over what it reads, or over what it wasn't asked to replace.

use std::fs;
use std::process::Command;

use crate::Folder;

const RECORDS: &str = "{\"id\":1,\"text\":\"A b\"}\n";

/// Runs a line of the shell in a folder, and gives its exit code and messages.
fn shell(folder: &Folder, line: &str) -> (i32, String) {
    let script = format!("tok() {{ \"$0\" \"$@\"; }}; {line}");
    let mut command = Command::new("sh");
    let output = command
        .args(["-c", &script, env!("CARGO_BIN_EXE_tok")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn an_input_is_never_the_output() {
    let folder = Folder::new();
    let files =
        [("c.json", RECORDS), ("m.txt", "text:a\tlabels:b\n"), ("vocab.txt", "[UNK]\n"), ("t.csv", "a,b\n")];
    let paths = files.map(|(name, content)| folder.write(name, content));
    std::os::unix::fs::symlink(&paths[0], folder.path("link")).unwrap();
    for line in [
        "tok count c.json -o c.json",
        "tok encode ./c.json -o link",
        "tok stats -o c.json < c.json",
        "tok count . -o c.json",
        "tok train c.json -o c.json",
        "tok show c.json --html c.json",
        "tok count -t vocab.txt --text a -o vocab.txt",
        "tok count -t . --text a -o vocab.txt",
        "tok mutate m.txt >> m.txt",
        "tok mutate m.txt -o /dev/stdout >> m.txt",
        "tok mutate --show m.txt -o m.txt",
        "tok mutate m.txt -m 'substitute(t.csv)' -o t.csv",
        "tok stats --dataset m.txt -o m.txt",
        "tok normalize c.json -o c.json",
        "tok normalize vocab.txt m.txt -o m.txt",
        "tok normalize c.json --output jsonl -o c.json",
    ] {
        let (code, message) = shell(&folder, line);
        assert!(code != 0 && message.contains("an input"), "{line}: {message}");
        assert_eq!(paths.each_ref().map(|path| fs::read_to_string(path).unwrap()), files.map(|file| file.1));
    }
    assert_eq!(shell(&folder, "tok mutate m.txt -m 'substitute(t.csv)' -o m.txt").0, 0);
    assert!(fs::read_to_string(&paths[1]).unwrap().starts_with("text:b\t"));
    let only_text = folder.write("n.jsonl", "{\"text\":\"A\"}\n");
    assert_eq!(shell(&folder, "tok normalize --lowercase n.jsonl --output jsonl -o n.jsonl").0, 0);
    assert_eq!(fs::read_to_string(only_text).unwrap(), "{\"text\":\"a\"}\n");
}

#[test]
fn a_models_other_files_are_never_an_output() {
    let folder = Folder::new();
    let model = "mkdir m; printf '[UNK]\\na\\nb\\n' > m/vocab.txt; tok convert m/vocab.txt m/; echo {} > m/config.json";
    assert_eq!(shell(&folder, &format!("{model}; cp -r m copy")).0, 0);
    for line in [
        "tok convert m m/tokenizer_config.json",
        "tok convert m/tokenizer.json m/config.json",
        "tok vocab add -t m/tokenizer.json -o m/ c --map m/config.json",
        "tok vocab add -t m -o new/ c --map new/normalizer.json",
        "tok vocab prune -t m/vocab.txt -o m/tokenizer.json --text a",
    ] {
        let (code, message) = shell(&folder, line);
        assert!(
            code != 0 && (message.contains("another use") || message.contains("an input")),
            "{line}: {message}"
        );
        assert_eq!(shell(&folder, "diff -r m copy").0, 0, "{line}");
    }
}

#[test]
fn packing_with_a_stored_dropout_repeats() {
    let folder = Folder::new();
    folder.write("a.txt", "ab".repeat(200));
    let model = r#"{"type": "BPE", "dropout": 0.5, "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}"#;
    folder.write("t.json", format!(r#"{{"model": {model}}}"#));
    let line = "for out in x y; do tok pack -t t.json --eos-id 0 a.txt -o $out || exit; done; diff -r x y";
    let (code, message) = shell(&folder, line);
    assert_eq!(code, 0, "{message}");
}

#[test]
fn an_open_file_is_written_where_it_stands_and_a_read_only_one_not_at_all() {
    let folder = Folder::new();
    let log = folder.write("log", "");
    let lines = "{ echo a; tok normalize --text b -o /dev/stdout; echo c; } > log
        tok normalize --text d -o /dev/stdout >> log; tok normalize --text e -o /dev/fd/3 3>> log";
    assert_eq!(shell(&folder, lines), (0, String::new()));
    let (code, message) = shell(&folder, "chmod a-w log; tok normalize --text f -o log");
    assert!(code == 1 && message.contains("read-only"), "{message}");
    assert_eq!(fs::read_to_string(log).unwrap(), "a\nb\nc\nd\ne\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_leaves_no_file() {
    let folder = Folder::new();
    let mut child =
        crate::command(&["normalize", "--input", "lines", "-o", &folder.path("out")]).spawn().unwrap();
    // This is more than a pipe holds, so the command has opened its output and is reading.
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), "line\n".repeat(400_000).as_bytes()).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn only_an_edit_that_keeps_every_id_may_replace_a_model() {
    let folder = Folder::new();
    folder.write("vocab.txt", "[UNK]\na\nb\nc\nab\n[CLS]\n[SEP]\n");
    folder.write("c.txt", "a b");
    assert_eq!(shell(&folder, "tok convert vocab.txt mdl/ && tok convert vocab.txt y.json").0, 0);
    let contents =
        || ["mdl/tokenizer.json", "y.json", "c.txt"].map(|name| fs::read(folder.path(name)).unwrap());
    let before = contents();
    for (line, mention) in [
        ("tok vocab prune -t mdl/ -o mdl/ c.txt", "an input"),
        ("tok vocab prune -t mdl/tokenizer.json -o ./mdl c.txt", "an input"),
        ("tok vocab prune -t mdl -o mdl/tokenizer.json c.txt", "an input"),
        ("tok vocab add -t y.json -o y.json foo", "an input"),
        ("tok vocab add -t mdl -o y.json --map y.json foo", "two outputs"),
        ("tok vocab add -t mdl -o new.json --map ./new.json foo", "two outputs"),
        ("tok vocab add -t y.json -o new/ --map new/tokenizer.json foo", "two outputs"),
        ("tok train --extend y.json --vocab-size 9 -o new.json --map y.json c.txt", "an input"),
        ("tok train --extend y.json --vocab-size 9 -o new.json --map c.txt c.txt", "an input"),
        ("tok train --model wordlevel vocab.txt -o ./", "an input"),
    ] {
        let (code, message) = shell(&folder, line);
        assert!(code == 2 && message.contains(mention), "{line}: {message}");
        assert!(contents() == before && !fs::exists(folder.path("new.json")).unwrap(), "{line}");
    }
    assert_eq!(shell(&folder, "tok vocab add -t y.json -o new.json --map nowhere/map.json foo").0, 1);
    assert!(!fs::exists(folder.path("new.json")).unwrap());

    let edit = "tok vocab add -t mdl -o mdl foo && test \"$(tok encode -t mdl --text foo)\" = '5 7 6'";
    assert_eq!(shell(&folder, edit).0, 0);
}

#[test]
fn an_output_is_compressed_as_its_name_says_or_as_it_was() {
    let folder = Folder::new();
    let lines = "set -e; printf A | gzip > a.txt.gz; cp a.txt.gz unnamed
        tok normalize --lowercase a.txt.gz -o a.txt.gz; tok normalize --lowercase unnamed -o unnamed
        tok normalize a.txt.gz -o b.zst; cat a.txt.gz unnamed | gzip -d > plain; tok normalize b.zst >> plain";
    assert_eq!(shell(&folder, lines), (0, String::new()));
    assert_eq!(fs::read_to_string(folder.path("plain")).unwrap(), "aaa");
    assert!(fs::read(folder.path("b.zst")).unwrap().starts_with(&[0x28, 0xB5, 0x2F, 0xFD]));
    let (code, message) = shell(&folder, "tok normalize --text a -o c.xz");
    assert!(code == 1 && message.contains("only .gz and .zst"), "{message}");
}
