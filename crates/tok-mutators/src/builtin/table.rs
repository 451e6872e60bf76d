//! A user's table: on each row a word or phrase, and then what may replace it.

use std::collections::HashMap;

use super::words;
use crate::{Arguments, Error};

const LAYOUT: &str = "a table has a word and its replacements on each line, separated by tabs or commas";

const STOPS: [char; 3] = ['.', '?', '!'];

pub struct Table {
    rows: HashMap<String, Vec<String>>,
    /// The most words in a key.
    pub longest: usize,
}

impl Table {
    pub fn load(arguments: &Arguments<'_>, path: &str) -> Result<Self, Error> {
        Self::parse(&arguments.read(path, LAYOUT)?)
            .map_err(|reason| Error::Lexicon { file: path.to_owned(), reason })
    }

    /// Rows with the same key add up.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        let mut table = Self { rows: HashMap::new(), longest: 0 };
        for (line, cells) in without_labels(rows(&text)?)? {
            let mut cells = cells.iter().filter(|cell| !cell.is_empty());
            let Some(whole) = cells.next() else { continue };
            // A whole sentence is matched without its final stop, and the text keeps its own.
            let stops = if whole.ends_with(STOPS) { &STOPS[..] } else { &[] };
            let key = whole.trim_end_matches(stops);
            let replacements = Vec::from_iter(cells.map(|cell| cell.trim_end_matches(stops).to_owned()));
            let spans = words::spans(key);
            if replacements.is_empty() {
                return Err(format!("line {line}: {key:?} has no replacement; {LAYOUT}"));
            }
            if spans
                .first()
                .zip(spans.last())
                .is_none_or(|(first, last)| (first.start, last.end) != (0, key.len()))
            {
                return Err(format!("line {line}: {key:?} must start and end with a letter or a digit"));
            }
            table.longest = table.longest.max(spans.len());
            table.rows.entry(words::key(key)).or_default().extend(replacements);
        }
        if table.rows.is_empty() { Err(format!("it is empty; {LAYOUT}")) } else { Ok(table) }
    }

    pub fn get(&self, key: &str) -> Option<&[String]> {
        self.rows.get(key).map(Vec::as_slice)
    }
}

/// A row's line and its trimmed cells.
type Row = (u64, Vec<String>);

/// The rows that aren't blank.
fn rows(text: &str) -> Result<Vec<Row>, String> {
    let is_row = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let first = text.lines().find(is_row).unwrap_or_default();
    // Excel's way to name the separator.
    let stated = match *first.trim_matches(['"', ' ']).as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] => Some(separator),
        _ => None,
    };
    let delimiter = stated.or([b'\t', b';', b'|'].into_iter().find(|byte| first.as_bytes().contains(byte)));
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter.unwrap_or(b',')).has_headers(false).flexible(true).comment(Some(b'#'));
    let mut rows = Vec::new();
    for record in builder.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|error| error.to_string())?;
        let cells: Vec<String> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            rows.push((record.position().map_or(0, csv::Position::line), cells));
        }
    }
    rows.drain(..usize::from(stated.is_some()).min(rows.len()));
    Ok(rows)
}

/// Takes off a header, and the columns of row labels that pandas and R write under a header with no name.
fn without_labels(mut rows: Vec<Row>) -> Result<Vec<Row>, String> {
    let Some(((_, header), body)) = rows.split_first() else { return Ok(rows) };
    let is_index = |&column: &usize| {
        let is_unnamed = header[column].is_empty() || header[column].starts_with("Unnamed: ");
        is_unnamed
            && !body.is_empty()
            && body.iter().all(|(_, cells)| cells.get(column).is_some_and(|it| !it.is_empty()))
    };
    let labels = (0..header.len()).take_while(is_index).count();
    let names: Vec<String> = header.iter().map(|name| name.to_lowercase()).collect();
    let is_one_of = |at: usize, known: &[&str]| known.contains(&names[at].trim_end_matches('s'));
    let are_headings = |word, replacement| {
        is_one_of(word, &["word", "phrase", "term", "original"])
            && is_one_of(replacement, &["replacement", "substitute", "synonym", "paraphrase"])
    };
    let heading = (0..names.len() - 1).find(|&at| are_headings(at, at + 1) || are_headings(at + 1, at));
    if let Some(labels) = heading.or((labels > 0).then_some(labels)) {
        let is_reversed = heading.is_some_and(|at| are_headings(at + 1, at));
        rows.remove(0);
        for (_, cells) in &mut rows {
            cells.drain(..labels.min(cells.len()));
            if is_reversed && cells.len() > 1 {
                cells.swap(0, 1);
            }
        }
        return Ok(rows);
    }
    // With no such header, numbers that count the rows could also be the words to replace.
    let number = |(_, cells): &Row| cells[0].parse::<usize>().ok().filter(|_| cells.len() > 2);
    let counts = |rows: &[Row], from| {
        rows.len() > 1 && rows.iter().zip(from..).all(|(row, at)| number(row) == Some(at))
    };
    if [&rows[..], body].into_iter().any(|rows| counts(rows, 0) || counts(rows, 1)) {
        return Err(
            "its first column counts the rows: save it without that index, or, if those numbers are the \
            words to replace, put the header word,replacement above them"
                .to_owned(),
        );
    }
    Ok(rows)
}
