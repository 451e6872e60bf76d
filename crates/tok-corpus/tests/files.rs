//! Files as people save them give the same documents as clean ones, and faults say where they are.

use std::fs;
use std::io::{self, Cursor, Read, Write};

use tok_corpus::{Layout, Options, OutputFile, Reader};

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
