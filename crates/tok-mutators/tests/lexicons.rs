//! Tables and knowledge files, as other programs write them.

use std::io::Cursor;

use tok_mutators::{Example, Registry, Seed};

/// What a mutator with this file makes of a text, or its error.
fn mutate(mutator: &str, file: &'static str, text: &str) -> String {
    let registry = Registry::new().open_files_with(move |_| Ok(Box::new(Cursor::new(file))));
    match registry.parse(&format!("{mutator}(file)")) {
        Ok(pipeline) => {
            pipeline
                .apply([Ok(vec![Example::new(text)])], Seed::new(0))
                .next()
                .unwrap()
                .unwrap()
                .remove(0)
                .text
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn json_gives_its_passages_and_never_its_syntax() {
    for file in [
        r#"["Milk is cold.", "Tea is hot."]"#,
        r#"[{"text": "Milk is cold."}, {"id": 2, "text": "Tea is hot."}]"#,
        "[\r\n  {\r\n    \"text\": \"Tea is\\nhot.\"\r\n  }\r\n]",
        "[1] Milk\n { \"text\" : \"Tea is hot.\" }\n{name} is here",
        "\u{FEFF}{\n\t\"text\": \"Milk\"\n}\n{\n\t\"text\": \"Tea is hot.\"\n}\n",
    ] {
        assert_eq!(mutate("retrieve", file, "tea?"), "Tea is hot.\ntea?", "{file}");
    }
    assert_eq!(mutate("retrieve", "[1] Tea\n", "tea?"), "[1] Tea\ntea?");
    for (file, fault) in [
        ("a\n{ \"body\": \"Tea\" }", "line 2 starts JSON"),
        ("[\n\"Tea\",\n\"Milk\" x]", "line 3 is not valid JSON"),
        ("[]", "empty"),
    ] {
        assert!(mutate("retrieve", file, "tea?").contains(fault), "{file}");
    }
}

#[test]
fn headers_and_row_labels_are_not_words() {
    for file in [
        ",from,to\n0,cat,dog\n1,tea,milk\n",
        "\t0\t1\n1\tcat\tdog\n7\ttea\tmilk\n",
        ",Unnamed: 0,a,b\n0,0,cat,dog\n1,1,tea,milk\n",
        "\"\",\"x\",\"y\"\n\"1\",\"cat\",\"dog\"\n\"2\",\"tea\",\"milk\"\n",
        "id,Word,Replacement\n0,cat,dog\n1,tea,milk\n",
        "replacement,word\ndog,cat\nmilk,tea\n",
        "sep=;\r\nword;replacement\r\ncat;dog\r\ntea;milk\r\n",
        "\u{FEFF}sep=,\ncat,dog\ntea,milk",
    ] {
        assert_eq!(mutate("substitute", file, "0 1 word from cat tea"), "0 1 word from dog milk", "{file}");
    }
    assert_eq!(mutate("substitute", "0,zero\n1,one", "0 1"), "zero one");
    assert!(mutate("substitute", "0,cat,dog\n1,tea,milk", "0").contains("counts the rows"));
    assert_eq!(mutate("substitute", "word,replacement\n0,nil,nil\n1,one,one", "0 1"), "nil one");
}

#[test]
fn a_column_of_remarks_holds_no_replacements() {
    let cats = "cat ".repeat(20);
    for file in [
        "Word,Replacement,Remarks\ncat,dog,ask Ann\n",
        "word\tsource\treplacement 1\treplacement 2\tcount\ncat\tzoo\tdog\tdog\t7\n",
        ",from,to,notes\n0,cat,dog,ask Ann\n",
        "word\treplacement\tremarks\ncat\tdog\t\"two\nlines\"\n",
    ] {
        assert_eq!(mutate("substitute", file, &cats), "dog ".repeat(20), "{file}");
    }
    assert!(mutate("substitute", "Old,New,Remarks\ncat,dog,ask Ann\n", "cat").contains("a column of notes"));
}

#[test]
fn a_stray_quote_joins_no_rows() {
    assert_eq!(
        mutate("substitute", "hi\t\"Hi,\" she said\ntall\t6 feet 2\"\n", "hi tall"),
        r#""Hi," she said 6 feet 2""#
    );
    assert_eq!(mutate("substitute", "hi\t\"hello\ncat\tdog\n", "hi cat"), "\"hello dog");
    assert_eq!(mutate("substitute", "# a \"b\nhi\t\"say \"\"hi\"\"\"\n", "hi"), r#"say "hi""#);
    for (file, fault) in [
        (
            "cat\tdog\n\"hi\thello\ntea\tmilk\ntall\t6 feet 2\"\n",
            "line 2: a quote opens there and closes after a tab",
        ),
        ("cat,dog\nhi,\"hello\ntea,milk\n", "line 2: a quote opens a cell and doesn't close"),
    ] {
        assert!(mutate("substitute", file, "tea").contains(fault), "{file}");
    }
}
