//! Front matter and `$$` blocks, which CommonMark doesn't know. It would find headings and lists in them.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// The length of the YAML between `---` lines or the TOML between `+++` lines that a text starts with, or 0.
pub(super) fn front_matter(text: &str) -> usize {
    let mut lines = text.split_inclusive(['\n', '\r']);
    let first = lines.next().unwrap_or_default();
    let closers: &[&str] = match first.trim_end() {
        "---" => &["---", "..."],
        "+++" => &["+++"],
        _ => return 0,
    };
    let mut length = first.len();
    for line in lines {
        length += line.len();
        if closers.contains(&line.trim_end()) {
            return length;
        }
    }
    0
}

/// The formulas of several lines, each from its first `$$` to the end of its second.
pub(super) fn formulas(text: &str) -> Vec<Range<usize>> {
    if !text.contains("$$") {
        return Vec::new();
    }
    let is_code = |event: &Event<'_>| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code = Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event));
    let mut code = code.map(|(_, range)| range).peekable();
    let (mut found, mut opener) = (Vec::new(), None::<usize>);
    for (at, _) in text.match_indices("$$") {
        while code.next_if(|range| range.end <= at).is_some() {}
        if code.peek().is_some_and(|range| range.start <= at) || text[..at].ends_with('\\') {
            continue;
        }
        match opener.take().filter(|&start| is_formula(text, start..at + 2)) {
            Some(start) => found.extend(text[start..at].contains(['\n', '\r']).then_some(start..at + 2)),
            None => opener = Some(at),
        }
    }
    found
}

/// Two prices are no formula, so only one whose marks start and end their lines can hold a blank line.
fn is_formula(text: &str, range: Range<usize>) -> bool {
    let before = text[..range.start].trim_end_matches([' ', '\t', '>']);
    let after = text[range.end..].trim_start_matches([' ', '\t']);
    let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
    let ends_line = after.is_empty() || after.starts_with(['\n', '\r']);
    starts_line && ends_line || !text[range].lines().any(|line| line.trim().is_empty())
}

/// The text with a letter for each byte of the formulas but their whitespace, so that they read as plain words.
pub(super) fn masked(text: &str, formulas: &[Range<usize>]) -> String {
    let mut masked = String::with_capacity(text.len());
    for formula in formulas {
        masked += &text[masked.len()..formula.start];
        let mask = |byte: u8| if byte.is_ascii_whitespace() { char::from(byte) } else { 'x' };
        masked.extend(text[formula.clone()].bytes().map(mask));
    }
    masked += &text[masked.len()..];
    masked
}
