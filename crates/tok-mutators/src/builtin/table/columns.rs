//! Tells which columns of a table hold the words and their replacements.

use super::rows::Row;

const WORDS: [&str; 4] = ["word", "phrase", "term", "original"];
const REPLACEMENTS: [&str; 7] =
    ["replacement", "substitute", "synonym", "paraphrase", "alternative", "alt", "variant"];
const NOTES: [&str; 5] = ["remark", "note", "comment", "description", "explanation"];

/// Whether a heading is one of these, in any case, in the plural or with a number after it.
fn is_one_of(heading: &str, known: &[&str]) -> bool {
    let heading = heading.to_lowercase();
    known.contains(&heading.trim_end_matches(|c: char| !c.is_alphabetic()).trim_end_matches('s'))
}

fn is_unnamed(heading: &str) -> bool {
    heading.is_empty() || heading.starts_with("Unnamed: ")
}

/// The rows without any header, each with its word first and then only its replacements.
pub fn choose(mut rows: Vec<Row>) -> Result<Vec<Row>, String> {
    let Some(((_, first), body)) = rows.split_first() else { return Ok(rows) };
    let Some(columns) = by_name(first).or_else(|| after_labels(first, body)) else {
        check_headless(&rows)?;
        return Ok(rows);
    };
    // Cells that the header doesn't reach are more replacements.
    let width = rows.remove(0).1.len();
    for (_, cells) in &mut rows {
        let chosen = columns.iter().filter_map(|&column| cells.get(column));
        *cells = chosen.chain(cells.iter().skip(width)).cloned().collect();
    }
    Ok(rows)
}

/// The columns under a header that names the word and its replacements. One with any other name is left out.
fn by_name(header: &[String]) -> Option<Vec<usize>> {
    let word = header.iter().position(|heading| is_one_of(heading, &WORDS))?;
    let first = header.iter().position(|heading| is_one_of(heading, &REPLACEMENTS))?;
    let replaces = |&at: &usize| is_one_of(&header[at], &REPLACEMENTS) || is_unnamed(&header[at]);
    Some([word].into_iter().chain((first..header.len()).filter(replaces)).collect())
}

/// The columns after the row labels that pandas and R write under a heading with no name, apart from notes.
fn after_labels(header: &[String], body: &[Row]) -> Option<Vec<usize>> {
    let is_full =
        |column: usize| body.iter().all(|(_, cells)| cells.get(column).is_some_and(|it| !it.is_empty()));
    let labels = (0..header.len()).take_while(|&at| is_unnamed(&header[at]) && is_full(at)).count();
    let columns = (labels..header.len()).filter(|&at| !is_one_of(&header[at], &NOTES));
    (labels > 0 && !body.is_empty()).then(|| columns.collect())
}

/// Fails if a table with no known header seems to have columns that are no words.
fn check_headless(rows: &[Row]) -> Result<(), String> {
    if let Some(heading) = rows[0].1.iter().skip(2).find(|cell| is_one_of(cell, &NOTES)) {
        return Err(format!(
            "{heading:?} seems to head a column of notes: call the other columns word and replacement, or, if it is \
             a replacement, put the header word,replacement above it"
        ));
    }
    // Numbers that count the rows could also be the words to replace.
    let number = |(_, cells): &Row| cells[0].parse::<usize>().ok().filter(|_| cells.len() > 2);
    let counts = |rows: &[Row], from| {
        rows.len() > 1 && rows.iter().zip(from..).all(|(row, at)| number(row) == Some(at))
    };
    if [rows, &rows[1..]].into_iter().any(|rows| counts(rows, 0) || counts(rows, 1)) {
        return Err(
            "its first column counts the rows: save it without that index, or, if those numbers are the \
            words to replace, put the header word,replacement above them"
                .to_owned(),
        );
    }
    Ok(())
}
