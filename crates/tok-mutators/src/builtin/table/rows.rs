//! Cuts a table into rows and cells.

/// A row's line and its trimmed cells.
pub type Row = (u64, Vec<String>);

/// The rows that aren't blank.
pub fn read(text: &str) -> Result<Vec<Row>, String> {
    let is_row = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let first = text.lines().find(is_row).unwrap_or_default();
    // Excel's way to name the separator.
    let stated = match *first.trim_matches(['"', ' ']).as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator @ ..0x80, ..] => Some(separator),
        _ => None,
    };
    let delimiter = stated.or([b'\t', b';', b'|'].into_iter().find(|byte| first.as_bytes().contains(byte)));
    let delimiter = delimiter.unwrap_or(b',');
    let mut builder = csv::ReaderBuilder::new();
    builder.quoting(uses_quotes(text, delimiter.into())?);
    builder.delimiter(delimiter).has_headers(false).flexible(true).comment(Some(b'#'));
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

/// Whether quotes enclose cells. Many programs write tab-separated text with no quoting, where a quote is just text.
///
/// The CSV reader takes any quotes, and would join all the rows between two stray ones.
fn uses_quotes(text: &str, separator: char) -> Result<bool, String> {
    let line_of = |rest: &str| 1 + text[..text.len() - rest.len()].matches('\n').count();
    let mut doubtful_line = None;
    let mut rest = text;
    let mut starts_row = true;
    while !rest.is_empty() {
        if let Some(inside) = rest.strip_prefix('"') {
            let closed = quoted_length(inside).map(|length| (&inside[..length], &inside[length + 1..]));
            let ends_cell = |after: &str| {
                after.trim_start_matches(' ').chars().next().is_none_or(|c| c == separator || c == '\n')
            };
            match closed.filter(|(_, after)| ends_cell(after)) {
                Some((cell, after)) => {
                    if separator == '\t' && cell.contains('\t') {
                        doubtful_line.get_or_insert_with(|| line_of(rest));
                    }
                    rest = after;
                }
                None if separator == '\t' => return Ok(false),
                None => {
                    return Err(format!(
                        "line {}: a quote opens a cell and doesn't close at its end",
                        line_of(rest)
                    ));
                }
            }
        }
        let is_comment = starts_row && rest.starts_with('#');
        let Some(end) = rest.find(|c| c == '\n' || c == separator && !is_comment) else { break };
        starts_row = rest[end..].starts_with('\n');
        rest = &rest[end + 1..];
    }
    match doubtful_line {
        Some(line) => Err(format!(
            "line {line}: a quote opens there and closes after a tab, so it may be one cell or several with quotes as \
             text; save the table with commas"
        )),
        None => Ok(true),
    }
}

/// The length of what stands before the next quote that is not doubled.
fn quoted_length(text: &str) -> Option<usize> {
    let mut length = text.find('"')?;
    while text[length + 1..].starts_with('"') {
        length += 2 + text[length + 2..].find('"')?;
    }
    Some(length)
}
