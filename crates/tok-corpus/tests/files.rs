//! Files as people save them give the same documents as clean ones, and faults say where they are.

use std::fs;
use std::io::{self, Cursor, Read, Write};

use tok_corpus::{Layout, Listing, Options, OutputFile, Reader};

/// Gives one byte a call, so that every character and every CRLF is cut.
struct Trickle(Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(1).read(buffer)
    }
}

fn options(layout: Layout, change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    options.layout = Some(layout);
    change(&mut options);
    options
}

/// The documents joined by `|`, or the error. It must not depend on how the bytes arrive.
#[track_caller]
fn read(bytes: impl AsRef<[u8]>, options: &Options) -> String {
    let whole = || Cursor::new(bytes.as_ref().to_vec());
    let [a, b] =
        [Reader::new("f", whole(), options), Reader::new("f", Trickle(whole()), options)].map(|reader| {
            let documents = reader.and_then(|reader| reader.documents().collect::<Result<Vec<_>, _>>());
            documents.map_or_else(|error| error.to_string(), |documents| documents.join("|"))
        });
    assert_eq!(a, b);
    a
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{FEFF}{text}");
    let (first, second) = marked.as_bytes().split_at(5);
    let zstd = |bytes| zstd::encode_all(bytes, 1).unwrap();
    vec![
        text.into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
        marked.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
        [gzip(first), gzip(second)].concat(),
        [zstd(first), zstd(second)].concat(),
    ]
}

#[test]
fn every_saved_form_reads_alike() {
    for end in ["\n", "\r\n", "\r"] {
        for last in ["", end] {
            let lines = format!("é🦀{end}{end}b {last}");
            for bytes in saved_forms(&lines) {
                assert_eq!(read(&bytes, &options(Layout::Lines, |_| {})), "é🦀||b ");
                assert_eq!(read(&bytes, &Options::default()), lines);
                let mut text = String::new();
                let reader = Reader::new("f", Trickle(Cursor::new(bytes)), &Options::default()).unwrap();
                reader.into_buf_read().read_to_string(&mut text).unwrap();
                assert_eq!(text, lines);
            }
            let records =
                format!(r#"{{"text":"é\r\n"}}{end} {end}{{"a":[{{"text":1}}],"te\u0078t":"🦀"}}{last}"#);
            for bytes in saved_forms(&records) {
                assert_eq!(read(bytes, &options(Layout::Jsonl, |_| {})), "é\r\n|🦀");
            }
        }
    }
}

#[test]
fn an_empty_file_is_one_text_and_no_lines() {
    let count = |layout| Reader::new("f", io::empty(), &options(layout, |_| {})).unwrap().documents().count();
    assert_eq!([Layout::Text, Layout::Lines, Layout::Jsonl].map(count), [1, 0, 0]);
}

#[test]
fn the_name_picks_the_layout() {
    assert_eq!(["a.JSONL", "a.jsonl.zst"].map(Layout::for_name), [Layout::Jsonl; 2]);
    assert_eq!(["a.json", "jsonl.gz"].map(Layout::for_name), [Layout::Text; 2]);
}

#[test]
fn other_encodings() {
    let named = |name: &str| options(Layout::Text, |options| options.encoding = name.parse().unwrap());
    assert_eq!(read(b"\xE9\x80", &named("latin-1")), "é\u{80}");
    assert_eq!(read(b"\xE9\x80", &named("cp1252")), "é€");
    assert_eq!(read(b"\x93\xFA\x96\x7B", &named("Shift_JIS")), "日本");
    assert_eq!(read("\u{FEFF}é", &named("cp1252")), "é");
    assert_eq!(
        read(b"\xFF\xFEa\0\n\0b\0\0\xD8c\0", &named("utf8")),
        "f: line 2, character 2: not valid UTF-16LE"
    );
    assert_eq!(read(b"a\0\0\0b", &named("utf-32le")), "f: line 1, character 2: not valid UTF-32");
}

#[test]
fn invalid_bytes_are_located_or_replaced() {
    let bytes = b"a\r\nb\rcaf\xE9\n";
    let message = "f: line 3, byte 4: 0xE9 is not valid UTF-8 here";
    assert_eq!(read(bytes, &Options::default()), message);
    assert_eq!(read(bytes, &options(Layout::Lines, |_| {})), message);
    assert_eq!(read(bytes, &options(Layout::Lines, |o| o.lossy = true)), "a|b|caf\u{FFFD}");
    let stream = Reader::new("f", &bytes[..], &Options::default()).unwrap().into_buf_read();
    assert_eq!(io::read_to_string(stream).unwrap_err().to_string(), message);
    assert_eq!(read(r#"{"text":"a\udc80b"}"#, &options(Layout::Jsonl, |o| o.lossy = true)), "a\u{FFFD}b");
}

#[test]
fn faulty_records_are_named() {
    for (record, reason) in [
        (r#"{"body":"a","id":1}"#, r#"no field "text"; the fields are ["body", "id"]"#),
        (r#"{"text":null}"#, r#"null, expected a string in the field "text""#),
        (r#"{"text":"a"#, "invalid JSON: EOF while parsing a string"),
        (r#"{"text":"a"} x"#, "trailing characters (byte 14)"),
        ("[1]", "expected a JSON object"),
    ] {
        let message = read(format!("{{\"text\":\"\"}}\r\n\r\n{record}"), &options(Layout::Jsonl, |_| {}));
        assert!(message.starts_with("f: line 3: ") && message.contains(reason), "{message}");
    }
}

#[test]
fn lines_have_a_limit_and_may_span_blocks() {
    let limited = options(Layout::Lines, |options| options.max_line_bytes = 3);
    assert_eq!(read("abc\r\nabc", &limited), "abc|abc");
    assert_eq!(read("a\nb\nabcd\n", &limited), "f: line 3 is longer than the limit of 3 bytes");
    let long = "x".repeat(600_000);
    assert!(read(format!("a\n{long}\nb"), &options(Layout::Lines, |_| {})) == format!("a|{long}|b"));
}

#[test]
fn a_truncated_archive_is_an_error() {
    for packed in [gzip(b"some text"), zstd::encode_all(&b"some text"[..], 1).unwrap()] {
        assert!(read(&packed[..packed.len() - 2], &Options::default()).starts_with("f: "));
    }
}

#[test]
fn output_appears_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.txt");
    fs::write(&path, "old").unwrap();
    for (commit, expected) in [(false, "old"), (true, "new")] {
        let mut file = OutputFile::create(&path).unwrap();
        file.write_all(b"new").and_then(|()| file.flush()).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        if commit {
            file.commit().unwrap()
        } else {
            drop(file)
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), expected);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_whole_text_has_a_limit_even_if_it_never_ends() {
    let options = options(Layout::Text, |options| options.max_text_bytes = 5);
    let first = |reader: Reader| reader.documents().next().unwrap().map_err(|error| error.to_string());
    assert_eq!(first(Reader::new("in", &b"12345"[..], &options).unwrap()).unwrap(), "12345");
    let endless = first(Reader::new("in", io::repeat(b'a'), &options).unwrap());
    assert!(endless.unwrap_err().contains("limit of 5 bytes"));
}

#[test]
fn what_is_not_text_is_called_what_it_is() {
    let open = |bytes: &'static [u8]| Reader::new("in", bytes, &Options::default());
    for (bytes, name) in [
        (&b"\xFD7zXZ\0\0"[..], "xz"),
        (b"BZh91AY&SY.", "bzip2"),
        (b"PK\x03\x04", "zip"),
        (b"PAR1\x15\x04", "Parquet"),
    ] {
        assert!(open(bytes).unwrap_err().to_string().contains(name));
    }
    assert_eq!(open(b"PAR1 is a gene").unwrap().documents().next().unwrap().unwrap(), "PAR1 is a gene");
}

#[test]
fn zeros_may_pad_a_gzip_file() {
    let zeros = || vec![0; 700];
    assert_eq!(
        read([gzip(b"one "), zeros(), gzip(b"two"), zeros()].concat(), &Options::default()),
        "one two"
    );
    assert!(
        read([gzip(b"one"), zeros(), b"lost text".into()].concat(), &Options::default()).starts_with("f: ")
    );
}

#[test]
fn a_tar_archive_is_refused() {
    // The name `a`, and the sum of the header with spaces in the sum's place: 97 + 8 × 32 is 541 in octal.
    let mut archive = vec![0; 1536];
    archive[0] = b'a';
    archive[148..156].copy_from_slice(b"000541\0 ");
    for bytes in [gzip(&archive), archive] {
        assert!(read(bytes, &Options::default()).contains("tar archive"));
    }
}

#[test]
fn a_json_file_is_lines_or_text_by_its_content() {
    let layout = |text: &str| {
        let file = Trickle(Cursor::new(gzip(text.as_bytes())));
        Reader::new("c4.json.gz", file, &Options::default()).unwrap().layout()
    };
    for lines in
        ["{\"a\":1}\r\r{\"a\":2}", "\u{FEFF}{\"text\":\"a\"}\n", "{\"text\":\"cut\n{\"text\":\"b\"}\n"]
    {
        assert_eq!(layout(lines), Layout::Jsonl, "{lines}");
    }
    for text in [
        "{\n\"text\":\"a\"\n}",
        "{\"a\":1}\n",
        "[\n{\"text\":\"a\"}\n]",
        "{\"a\":\n{\"b\":1}\n}",
        "// a\n{\n}",
    ] {
        assert_eq!(layout(text), Layout::Text, "{text}");
    }
}

#[test]
fn a_field_may_be_nested() {
    let field = |name: &str, record| read(record, &options(Layout::Jsonl, |it| it.field = name.into()));
    assert_eq!(field("a.b", r#"{"b":"no","a":{"c":1,"b":"yes\n"}}"#), "yes\n");
    assert_eq!(field("a.b", r#"{"a":{"b":"no"},"a.b":"yes"}"#), "yes");
    assert_eq!(field("a.1.b", r#"{"a":[{"b":"no"},{"b":"yes"}]}"#), "yes");
    assert!(field("a.b", r#"{"a":{"b":1}}"#).contains("expected a string"));
    assert!(field("a.b", r#"{"a":"b"}"#).contains("no field \"a.b\""));
}

#[test]
fn a_column_reads_alike_however_it_is_saved() {
    for (separator, first) in [(",", ""), (";", ""), ("\t", ""), (":", "sep=:\n")] {
        for end in ["\n", "\r\n", "\r"] {
            let rows = ["id_ text", "1_\"a_ \"\"b\"\"\nc\"", "", "_", "2_", "3_\"d\" 5\" é_"].join(end);
            for bytes in saved_forms(&format!("{first}{rows}").replace('_', separator)) {
                let expected = format!("a{separator} \"b\"\nc||\"d\" 5\" é");
                assert_eq!(read(bytes, &options(Layout::Csv, |_| {})), expected);
            }
        }
    }
}

#[test]
fn a_row_that_could_be_misread_is_named() {
    let limited = options(Layout::Csv, |it| it.max_line_bytes = 20);
    for (row, fault) in [
        ("2,one, two", "line 5: the row has 3 cells, and the header 2"),
        ("2", "line 5: the row has 1 cells"),
        ("2,\"open\n3,b", "line 5: a quote opens"),
        ("2,\"a\n3,say \"b\"", "line 5: a quote opens"),
        ("2,a text that is too long", "line 5 is longer than the limit"),
    ] {
        let message = read(format!("id,text\r\n1,\"a\r\nb\"\r\n\r\n{row}"), &limited);
        assert!(message.contains(fault), "{message}");
    }
    assert!(
        read("id,body\n", &limited).contains(r#"no column "text"; choose the field from ["id", "body"]"#)
    );
    let file = "text\na text that is far too long\nb";
    let after = Reader::new("f", Trickle(Cursor::new(file.into())), &limited).unwrap().documents();
    assert_eq!(after.map(Result::ok).collect::<Vec<_>>(), [None, Some("b".into())]);
}

#[test]
fn stretches_cut_a_long_line_between_characters() {
    let text = format!("a\n{}", "語".repeat(400_000));
    let stretches =
        |bytes: Vec<u8>| Reader::new("f", Cursor::new(bytes), &Options::default()).unwrap().into_stretches();
    let whole: Vec<String> = stretches(text.clone().into()).map(Result::unwrap).collect();
    assert!(whole.concat() == text && whole.iter().all(|stretch| stretch.len() < 600_000));
    let fault = stretches([text.as_bytes(), b"\xFF"].concat()).find_map(Result::err).unwrap();
    assert!(fault.to_string().contains("line 2, byte 1200001"), "{fault}");
}

#[test]
fn files_that_are_unpacked_ahead_keep_their_order_and_their_faults() {
    let folder = tempfile::tempdir().unwrap();
    let text =
        |file: u64| (0..60_000).map(|at: u64| format!("{}\n", (at * at + file) % 99_991)).collect::<String>();
    for file in 0..6 {
        let packed = gzip(text(file).as_bytes());
        fs::write(folder.path().join(format!("{file}.gz")), &packed[..packed.len() - usize::from(file == 4)])
            .unwrap();
    }
    let inputs = Listing::new([folder.path()], &Options::default(), None).unwrap().inputs;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let readers = pool.install(|| tok_corpus::read_in_turn(inputs, &Options::default(), |_| {}));
    let texts: Vec<_> = readers.map(|reader| reader.unwrap().documents().next().unwrap().ok()).collect();
    assert!(texts == (0..6).map(|file| (file != 4).then(|| text(file))).collect::<Vec<_>>());
}

/// The documents of a file with this name, joined by `|`, or the error.
fn by_default(name: &str, text: &str) -> String {
    let reader = Reader::new(name, Cursor::new(text.to_owned()), &Options::default());
    let documents = reader.and_then(|reader| reader.documents().collect::<Result<Vec<_>, _>>());
    documents.map_or_else(|error| error.to_string(), |documents| documents.join("|"))
}

#[test]
fn a_default_is_right_or_names_the_cause() {
    assert_eq!(by_default("a.csv", "id,text\n1,one\n2,two"), "one|two");
    assert_eq!(
        by_default("a.csv", "id,body\n"),
        r#"a.csv: no column "text"; choose the field from ["id", "body"]"#
    );
    assert!(by_default("a.txt", "{\"a\":1}\n{\"a\":2}").contains("looks like JSON Lines"));
    assert!(by_default("a.json", "[\n {\n  \"text\": \"a\"\n }\n]").contains("looks like a JSON array"));
    for text in ["[{\"a\": 1}]", "{\"a\": 1}", "[1] A footnote"] {
        assert_eq!(by_default("a.json", text), text);
    }
}

#[test]
fn pythons_nan_may_stand_in_other_fields() {
    let records = concat!(
        r#"{"a": NaN, "text": "NaN \" Infinity \\", "b": [Infinity, {"c": -Infinity}]}"#,
        "\n",
        r#"{"text": "b", "a": NaN}"#
    );
    for name in ["a.jsonl", "a.json"] {
        assert_eq!(by_default(name, records), r#"NaN " Infinity \|b"#);
    }
    assert_eq!(tok_corpus::json_field(r#"{"a": {"b": [1, NaN]}}"#, "a.b"), Some("[1, NaN]"));
    assert!(by_default("a.jsonl", r#"{"text": NaN}"#).contains("NaN, expected a string"));
    // Python refuses these too.
    for value in ["-NaN", "1NaN", "nan", "NaNa"] {
        assert!(by_default("a.jsonl", &format!(r#"{{"text": "a", "b": {value}}}"#)).contains("invalid JSON"));
    }
}

#[test]
fn tsv_is_read_with_quoting_or_without_as_its_rows_show() {
    for (rows, expected) in [
        // Nothing is quoted.
        ("1\t\"Hi,\" she said\n2\t\"open\n3\t6 feet 2\"", "\"Hi,\" she said|\"open|6 feet 2\""),
        ("1\t\"open\n2\tb", "\"open|b"),
        ("1\t\"a\"\n2\t6 feet 2\"", "\"a\"|6 feet 2\""),
        // As Python's csv writes it.
        ("1\t\"a\nb\"\n2\t\"c\td\"", "a\nb|c\td"),
        ("1\t\"6 feet 2\"\"\"\n2\t\"a\"", "6 feet 2\"|a"),
        // The quotes are in a column that isn't read.
        ("\"1\"\ta\n\"2\"\tb", "a|b"),
    ] {
        assert_eq!(read(format!("id\ttext\n{rows}"), &options(Layout::Tsv, |_| {})), expected);
    }
    assert_eq!(by_default("a.tsv", "\"id\"\t\"text\"\n1\t\"a\""), "a");
}

#[test]
fn tsv_that_has_two_readings_is_refused_wherever_they_part() {
    for (rows_before, end) in [(0, "\n"), (1, "\r\n"), (262_143, "\n"), (300_000, "\r\n")] {
        for rows in ["1\t\"Hello\n2\tb\n3\t6 feet 2\"", "1\t\"Hello\"", "1\t\"a\n2\t\"\"b\"\"\n3\tc\""] {
            let file = format!("id\ttext\n{}{rows}\n4\td\n", "0\ta\n".repeat(rows_before)).replace('\n', end);
            let message = by_default("a.tsv", &file);
            assert!(
                message.starts_with(&format!("a.tsv: line {}: a cell", rows_before + 2)),
                "{message:.80}"
            );
        }
    }
    assert!(
        by_default("a.tsv", "text\tnote\na\t\"open\nb\t6 feet 2\"\n").starts_with("a.tsv: line 2: a cell")
    );
    assert_eq!(read("text\n\"a\nb\"", &options(Layout::PlainTsv, |_| {})), "\"a|b\"");
}

#[test]
fn a_quoted_tsv_cell_may_be_longer_than_what_is_looked_at_first() {
    let long = "a line\n".repeat(200_000);
    assert!(by_default("a.tsv", &format!("id\ttext\n1\t\"{long}\"\n2\tb\n")) == format!("{long}|b"));
}

#[test]
fn long_records_are_lent_as_they_are_parsed() {
    let padding = "x".repeat(300);
    let file = [
        format!(r#"{{"text": "{padding}\n\u00e9\ud83d\ude42", "id": NaN}}"#),
        format!(r#"{{"meta": {{"text": "other"}}, "text": "{padding}"}}"#),
        format!(r#"{{"text": "{padding}\"\t"}}"#),
        format!(r#"{{"text": "{padding}\x"}}"#),
        r#"{"text": "never reached"}"#.to_owned(),
    ];
    let mut reader = Reader::from_text("f.jsonl", file.join("\n") + "\n", &Options::default());
    let mut texts = Vec::new();
    let outcome = reader.next().unwrap().unwrap().visit(|document| {
        texts.push(document.text.replace(&padding, "…"));
        Ok::<(), tok_corpus::Error>(())
    });
    assert_eq!(texts, ["…\né🙂", "…", "…\"\t"]);
    assert!(outcome.unwrap_err().to_string().starts_with("f.jsonl: line 4"));
}
