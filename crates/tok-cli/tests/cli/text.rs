//! `normalize` and `chars`.

use crate::{fails, stdout};

#[test]
fn normalize() {
    let args = ["normalize", "--lowercase", "--strip-accents", "--text", "lôw lowér Lower"];
    assert_eq!(stdout(&args, ""), "low lower lower\n");
    assert_eq!(stdout(&["normalize"], "C\u{327}\r\n①"), "Ç\r\n①");
    assert_eq!(stdout(&["normalize", "--form", "NFKC", "--lowercase"], "ℌ①"), "h1");
    assert_eq!(stdout(&["normalize", "--form", "nfd", "--strip-accents"], "é가"), "e\u{1100}\u{1161}");
    assert_eq!(
        stdout(&["normalize", "--collapse-whitespace", "--output", "jsonl"], " a\n b"),
        "{\"text\":\"a b\"}\n"
    );
}

#[test]
fn chars() {
    let table = "A\tU+0041\t0x0041\t41 00\n🦀\tU+1F980\t0xD83E 0xDD80\t3E D8 80 DD\n";
    assert_eq!(stdout(&["chars", "--as", "utf-16le"], "A🦀"), table);
    assert_eq!(stdout(&["chars", "--as", "utf-16le", "--from-bytes"], "41 00 3ed880dd\n"), table);
    assert_eq!(stdout(&["chars"], "\n"), "\\n\tU+000A\t0x0A\t0A\n");
    assert_eq!(
        stdout(&["chars", "--as", "cp1252", "--output", "jsonl"], "€").trim_end(),
        r#"{"encoding":"Windows-1252","chars":[{"char":"€","code_point":8364,"code_units":[128],"bytes":[128]}]}"#
    );
    fails(&["chars", "--as", "ascii"], "é", 1, &["ASCII", "U+00E9"]);
    fails(&["chars", "--from-bytes"], "4", 1, &["\"4\""]);
    fails(&["chars", "--as", "ebcdic"], "", 2, &["ebcdic", "UTF-16LE"]);
}
