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
        let is_row = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
        let first = text.lines().find(is_row).unwrap_or_default();
        let delimiter = [b'\t', b';', b'|'].into_iter().find(|byte| first.as_bytes().contains(byte));
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter.unwrap_or(b',')).has_headers(false).flexible(true).comment(Some(b'#'));
        let mut table = Self { rows: HashMap::new(), longest: 0 };
        for record in builder.from_reader(text.as_bytes()).records() {
            let record = record.map_err(|error| error.to_string())?;
            let mut cells = record.iter().map(str::trim).filter(|cell| !cell.is_empty());
            let Some(whole) = cells.next() else { continue };
            // A whole sentence is matched without its final stop, and the text keeps its own.
            let stops = if whole.ends_with(STOPS) { &STOPS[..] } else { &[] };
            let key = whole.trim_end_matches(stops);
            let replacements = Vec::from_iter(cells.map(|cell| cell.trim_end_matches(stops).to_owned()));
            let spans = words::spans(key);
            let line = record.position().map_or(0, csv::Position::line);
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
