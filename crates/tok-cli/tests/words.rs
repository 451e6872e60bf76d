//! `tok words`, run as a user would. Expected tokens are NLTK's and spaCy's.

use std::fs;
use std::process::Command;

/// The exit code, and all that was printed.
fn words(args: &[&str]) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_tok")).arg("words").args(args).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn options_reach_the_tokenizers() {
    for (args, text, expected) in [
        (&[][..], "\"Don't\" (go)", "`` Do n't '' ( go )\n"),
        (&["--rules", "treebank", "--convert-parentheses"], "(a*b)", "-LRB- a*b -RRB-\n"),
        (&["--detokenize"], "Do n't go !", "Don't go!\n"),
        (&["--rules", "regex", "--pattern", "-+", "--gaps"], "a--b", "a b\n"),
        (&["--lowercase", "--reduce-len", "--strip-handles"], "@sam NOOOOO :D", "nooo :D\n"),
        (&["--rules", "tweet", "--mwe", "do it"], "Let's do it :-D", "Let's do_it :-D\n"),
        (&["--rules", "spacy", "--exception", "gim me"], "gimme\n U.K.!", "gim me U.K. !\n"),
        (&["--rules", "sentences"], "One. Two?", "One.\nTwo?\n"),
        (&["--explain"], "5km", "5\tTOKEN\t\nkm\tSUFFIX\tunit after a digit\n"),
        (&["--offsets=chars"], "é \"a", "é\t0\t1\n``\t2\t3\na\t3\t4\n"),
        (&["--offsets", "--output", "jsonl"], "é!", "{\"tokens\":[\"é\",\"!\"],\"offsets\":[[0,2],[2,3]]}\n"),
    ] {
        assert_eq!(words(&[args, &["--text", text]].concat()), (0, expected.to_owned()), "{args:?}");
    }
}

#[test]
fn bad_usage_names_the_option() {
    for (args, expected) in [
        (&["--rules", "regex"][..], "needs --pattern"),
        (&["--pattern", "a[b"], "at character 2"),
        (&["--rules", "nltk", "--exception", "a b"], "--exception: it is for --rules spacy"),
        (&["--lowercase", "--detokenize"], "--detokenize: it is for --rules nltk or treebank, not tweet"),
        (&["--rules", "spacy", "--gaps"], "--gaps: it is for --rules regex, not spacy"),
        (&["--mwe", "alone"], "two or more"),
    ] {
        let (code, printed) = words(&[args, &["--text", "a"]].concat());
        assert!(code == 2 && printed.contains(expected), "{printed}");
    }
}

#[test]
fn rule_files_load_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rules.json");
    let run = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        words(&["--rule-file", path.to_str().unwrap(), "--text", "¿sí?"])
    };
    let json = "\u{FEFF}{\"prefixes\": [\"¿\"]}\r\n";
    let utf16: Vec<u8> = json.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(run(json.as_bytes()), (0, "¿ sí?\n".to_owned()));
    assert_eq!(run(&utf16), (0, "¿ sí?\n".to_owned()));
    let (code, printed) = run(br#"{"infixes": ["[a"]}"#);
    assert!(code == 1 && printed.contains("rules.json: infixes[0]"), "{printed}");
}
