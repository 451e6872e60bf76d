//! Which files of a folder are read, and how.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use tok_corpus::{Error, Fault, Layout, Listing, Options, read_in_turn};

const RECORD: &[u8] = b"{\"text\": \"record\"}\n";
const TABLE: &[u8] = b"id,text\n1,row\n";
const PICTURE: &[u8] = b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR";
const PARQUET: &[u8] = b"PAR1\x15\x04";

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// The names of the files to read, and how many were passed over.
fn list(folder: &Path, change: impl FnOnce(&mut Options)) -> (String, usize) {
    let mut options = Options::default();
    change(&mut options);
    let listing = Listing::new([folder], &options, None).unwrap();
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    let names = Vec::from_iter(listing.inputs.iter().map(|input| name(input.path().unwrap())));
    (names.join(" "), listing.passed_over.len())
}

#[track_caller]
fn check(files: &[(&str, &[u8])], expected: &str, passed_over: usize) {
    assert_eq!(list(folder(files).path(), |_| {}), (expected.to_owned(), passed_over));
}

fn documents(files: &[(&str, &[u8])]) -> Result<Vec<String>, Error> {
    let (folder, options) = (folder(files), Options::default());
    let mut documents = Vec::new();
    for reader in read_in_turn(Listing::new([folder.path()], &options, None)?.inputs, &options, |_| {}) {
        documents.extend(reader?.documents().collect::<Result<Vec<_>, _>>()?);
    }
    Ok(documents)
}

#[test]
fn a_data_set_gives_only_its_data() {
    for (name, bytes) in
        [("a.parquet", PARQUET), ("part-0", PARQUET), ("a.jsonl", RECORD), ("a.json", RECORD)]
    {
        let files = [
            ("README.md", &b"About"[..]),
            ("LICENSE", b"MIT"),
            ("load.py", b"pass"),
            ("dataset_infos.json", b"{}"),
            ("_SUCCESS", b""),
            ("_committed_123", b"{\"added\": []}"),
            ("_metadata", PARQUET),
            (&format!("_temporary/0/{name}"), bytes),
            (&format!("_old/{name}"), bytes),
            (&format!("lang=en/{name}"), bytes),
            (".gitattributes", b"*"),
        ];
        check(&files, &format!("lang=en/{name}"), 9);
    }
}

#[test]
fn a_sample_among_documents_makes_no_data_set_and_a_script_beside_a_split_is_no_document() {
    let text = &b"Text"[..];
    check(&[("a.md", text), ("b.txt", text), ("sample.jsonl", RECORD)], "a.md b.txt sample.jsonl", 0);
    check(&[("events.jsonl", b"{\"at\": 1}\n"), ("guide.md", text)], "events.jsonl guide.md", 0);
    check(&[("README.md", text), ("load.py", text), ("train.csv", TABLE)], "train.csv", 2);
    check(&[("a.py", text), ("b.py", text), ("train.jsonl", RECORD)], "train.jsonl", 2);
}

#[test]
fn data_in_a_second_format_is_read_if_it_has_the_field() {
    let files =
        [("a.jsonl", RECORD), ("b.jsonl", RECORD), ("more.csv", TABLE), ("sizes.csv", b"file,rows\na,1\n")];
    check(&files, "a.jsonl b.jsonl more.csv", 1);
}

#[test]
fn data_is_read_even_if_git_ignores_it() {
    check(&[(".gitignore", b"*.jsonl"), ("README.md", b"About"), ("a.jsonl", RECORD)], "a.jsonl", 1);
    check(
        &[(".gitignore", b"big*"), ("big.jsonl", RECORD), ("small.jsonl", RECORD)],
        "big.jsonl small.jsonl",
        0,
    );
    check(&[(".gitignore", b"*"), ("a.txt", b"text")], "a.txt", 0);
}

#[test]
fn a_folder_of_documents_gives_all_but_binary_and_ignored_files() {
    let files = [
        (".gitignore", &b"node_modules/\n"[..]),
        ("README.md", b"About"),
        ("__init__.py", b""),
        ("_metadata.py", b"pass"),
        ("_posts/a.md", b"A post"),
        ("latin-1.txt", b"caf\xE9"),
        ("logo.png", PICTURE),
        ("node_modules/a/index.js", b"1"),
        ("node_modules/a/package.json", b"{}"),
        ("paper.pdf", b"%PDF-1.7\n"),
        ("report.docx", b"PK\x03\x04"),
        ("utf-16.txt", b"\xFF\xFEa\0b\0c\0"),
        ("zero.txt", b"a stray \0"),
    ];
    check(&files, "README.md __init__.py _metadata.py _posts/a.md latin-1.txt utf-16.txt zero.txt", 5);
}

#[test]
fn the_repositorys_rules_hold_in_a_folder_below_its_top() {
    let repository = folder(&[
        (".git/HEAD", b""),
        (".gitignore", b"build"),
        ("docs/a.md", b"A"),
        ("docs/build/a.html", b"A"),
    ]);
    assert_eq!(list(&repository.path().join("docs"), |_| {}), ("a.md".to_owned(), 1));
    assert_eq!(list(&repository.path().join("docs/build"), |_| {}), ("a.html".to_owned(), 0));
}

#[test]
fn a_table_is_rows_among_tables_and_one_text_among_documents() {
    assert_eq!(documents(&[("README.md", b"About"), ("a.csv", TABLE)]).unwrap(), ["row"]);
    assert_eq!(
        documents(&[("a.csv", TABLE), ("guide.md", b"Guide")]).unwrap(),
        ["id,text\n1,row\n", "Guide"]
    );
    assert_eq!(documents(&[("README.md", b"About"), ("a.csv", b"x,y\n")]).unwrap(), ["About", "x,y\n"]);
    assert!(matches!(
        documents(&[("a.csv", b"x,y\n")]),
        Err(Error::Unreadable { fault: Fault::NoColumn, .. })
    ));
}

#[test]
fn records_under_another_name_are_refused_unless_they_have_no_texts() {
    assert!(matches!(
        documents(&[("part-0.txt", RECORD)]),
        Err(Error::Unreadable { fault: Fault::LooksLikeJsonLines, .. })
    ));
    assert_eq!(documents(&[("a.log", b"{\"at\":1}\n{\"at\":2}")]).unwrap(), ["{\"at\":1}\n{\"at\":2}"]);
    let spark = folder(&[("README", b"About"), ("_SUCCESS", b""), ("part-0.txt", RECORD)]);
    assert_eq!(list(spark.path(), |it| it.layout = Some(Layout::Jsonl)), ("part-0.txt".to_owned(), 2));
}

#[test]
fn data_that_is_packed_with_xz_is_not_passed_over() {
    let error = documents(&[("a.jsonl", RECORD), ("b.jsonl.xz", b"\xFD7zXZ\0\0")]).unwrap_err();
    assert!(error.to_string().contains("packed with xz"), "{error}");
}

#[test]
fn patterns_narrow_a_folder() {
    let files = [
        ("README.md", &b"About"[..]),
        ("test/a.jsonl", RECORD),
        ("train/_temporary/a.jsonl", RECORD),
        ("train/a.jsonl", RECORD),
        ("train/notes.txt", b"Notes"),
    ];
    let folder = folder(&files);
    for (include, exclude, expected) in [
        ("train", "", "train/a.jsonl"),
        ("./train/**", "", "train/a.jsonl"),
        ("", "test/", "train/a.jsonl"),
        ("*.jsonl", "train", "test/a.jsonl"),
        ("*.txt", "", "train/notes.txt"),
        ("*.jsonl README.md", "", "README.md test/a.jsonl train/a.jsonl"),
    ] {
        let listed = list(folder.path(), |options| {
            options.include = include.split_whitespace().map(String::from).collect();
            options.exclude = exclude.split_whitespace().map(String::from).collect();
        });
        assert_eq!(listed, (expected.to_owned(), files.len() - expected.split(' ').count()));
    }
}

#[test]
fn a_saved_data_set_gives_the_files_that_it_lists() {
    let state = &br#"{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}"#[..];
    let files = [
        ("dataset_dict.json", &br#"{"splits": ["train", "test"]}"#[..]),
        ("test/data-00000-of-00001.arrow", b""),
        ("test/state.json", state),
        ("train/cache-0a1b.arrow", b""),
        ("train/data-00000-of-00001.arrow", b""),
        ("train/data-00000-of-00002.arrow", b""),
        ("train/state.json", state),
    ];
    check(&files, "train/data-00000-of-00001.arrow test/data-00000-of-00001.arrow", 5);
    let error = documents(&[("state.json", state), ("other.arrow", b"")]).unwrap_err();
    assert!(error.to_string().contains("missing"), "{error}");
}

#[test]
fn a_folder_with_nothing_to_read_says_what_it_has() {
    let error = documents(&[("logo.png", PICTURE)]).unwrap_err();
    assert!(error.to_string().contains("no files to read; passed over 1 file"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_is_an_error_unless_it_would_not_be_read() {
    let folder = folder(&[("a.txt", b"text")]);
    std::os::unix::fs::symlink("gone", folder.path().join(".#a.txt")).unwrap();
    assert_eq!(list(folder.path(), |_| {}).0, "a.txt");
    std::os::unix::fs::symlink("gone", folder.path().join("b.txt")).unwrap();
    assert_eq!(list(folder.path(), |it| it.exclude = vec!["b.txt".into()]).0, "a.txt");
    assert!(
        Listing::new([folder.path()], &Options::default(), None).unwrap_err().to_string().contains("b.txt")
    );
}
