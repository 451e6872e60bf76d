//! Unicode's NormalizationTest, in full.
//!
//! `TOK_NORMALIZATION_TESTS` may list more such files, separated like `PATH`. One whose first line names
//! version 9.0.0 is run against the forms of tokenizer.json, and any other against the current forms.

use std::collections::HashSet;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tok_normalize::{Form, Normalizer, UnicodeVersion};

use super::Run;
use crate::fetch::Pinned;
use crate::unicode::{DERIVED_AGE, UNICODE_DATA};
use crate::{process, python};

const TEST: Pinned = Pinned {
    source: UNICODE_DATA,
    path: "usr/share/unicode/NormalizationTest.txt.bz2",
    sha256: "bb6635eee5375cdbadf53af5d8e5a247a1a0c8a430de3fbeb6e1ffb5221da7fa",
};

/// For each form, the column that each of the five columns must turn into.
const RESULTS: [(Form, [usize; 5]); 4] =
    [(Form::Nfc, [1, 1, 1, 3, 3]), (Form::Nfd, [2, 2, 2, 4, 4]), (Form::Nfkc, [3; 5]), (Form::Nfkd, [4; 5])];

pub fn run(run: &mut Run) -> Result<()> {
    run.check("NormalizationTest 15.0", || {
        let unpack = "import bz2, sys; print(bz2.open(sys.argv[1], 'rt').read())";
        check(&process::output(python::TOOLS.python()?.args(["-c", unpack]).arg(TEST.fetch()?))?)
    });
    for path in env::var_os("TOK_NORMALIZATION_TESTS").iter().flat_map(env::split_paths) {
        run.check(&path.display().to_string(), || check(&fs::read_to_string(&path)?));
    }
    Ok(())
}

fn check(file: &str) -> Result<String> {
    let is_v9 = file.lines().next().is_some_and(|title| title.contains("-9.0.0"));
    let version = if is_v9 { UnicodeVersion::V9 } else { UnicodeVersion::Current };
    let rows: Vec<Vec<String>> = data_lines(file).map(columns).collect::<Result<_>>()?;
    ensure!(!rows.is_empty(), "the file has no test lines");

    // A character with no line of its own must stay as it is. Unicode 9 has to pass later characters through
    // as well. For the current forms, the rule is sure to hold only for characters older than the file.
    let listed: HashSet<&str> = rows.iter().map(|row| row[0].as_str()).collect();
    let known = if is_v9 { ('\0'..=char::MAX).collect() } else { assigned()? };
    let unlisted: Vec<String> =
        known.into_iter().map(String::from).filter(|c| !listed.contains(&**c)).collect();

    for (form, results) in RESULTS {
        let fast = Normalizer::form_in(form, version);
        for normalizer in [fast.plain(), fast] {
            let listed = rows.iter().flat_map(|row| row.iter().zip(results.map(|column| &row[column])));
            for (text, expected) in listed.chain(unlisted.iter().zip(&unlisted)) {
                let found = normalizer.normalize(text)?;
                let [text, ours, theirs] = [text, &*found, expected].map(str::escape_unicode);
                ensure!(found == *expected, "{form:?} of {text} is {ours}, not {theirs}");
            }
        }
    }
    Ok(format!("{} lines and {} unlisted characters, in four forms", rows.len(), unlisted.len()))
}

fn data_lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_hexdigit()))
}

fn columns(line: &str) -> Result<Vec<String>> {
    let character = |hex| u32::from_str_radix(hex, 16).ok().and_then(char::from_u32);
    let columns = line.split(';').take(5).map(|column| column.split_whitespace().map(character).collect());
    let columns: Option<Vec<String>> = columns.collect();
    columns.filter(|columns| columns.len() == 5).with_context(|| format!("malformed line: {line}"))
}

/// The characters of Unicode 15.
fn assigned() -> Result<Vec<char>> {
    let mut characters = Vec::new();
    for line in data_lines(&fs::read_to_string(DERIVED_AGE.fetch()?)?) {
        let range = line.split(';').next().unwrap_or_default().trim();
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        let range = u32::from_str_radix(first, 16)?..=u32::from_str_radix(last, 16)?;
        characters.extend(range.filter_map(char::from_u32));
    }
    Ok(characters)
}
