//! Parquet and Arrow files that tables/write.py wrote with pyarrow and datasets.

use crate::{fails, run, stdout};

pub fn table(name: &str) -> String {
    format!("{}/tests/cli/tables/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_saved_data_set_is_read_whole_by_split_or_by_file() {
    assert_eq!(run(&["normalize", &table("saved")], "").stdout, b"one\ntwo\nthree\nfour\n");
    assert_eq!(run(&["normalize", &table("saved/train")], "").stdout, b"one\ntwo\nthree\n");
    let file = table("saved/test/data-00000-of-00001.arrow");
    assert_eq!(stdout(&["normalize", &file], ""), "four\n");
    fails(&["normalize", "--field", "body", &file], "", 1, &[r#"["id", "text"]"#]);
    fails(&["normalize"], std::fs::read(file).unwrap(), 1, &["Arrow is read only from a file"]);
}

#[test]
fn a_damaged_file_gives_one_line_and_no_panic() {
    let output = run(&["normalize", &table("damaged.parquet")], "");
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{message}");
    assert!(message.contains("damaged Parquet"), "{message}");
}
