//! A user's table: on each row a word or phrase, and then what may replace it.

mod columns;
mod rows;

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
        Self::parse(&arguments.read(path, LAYOUT)?).map_err(|reason| Error::lexicon(path, reason))
    }

    /// Rows with the same key add up.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut table = Self { rows: HashMap::new(), longest: 0 };
        for (line, cells) in columns::choose(rows::read(&text)?)? {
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
