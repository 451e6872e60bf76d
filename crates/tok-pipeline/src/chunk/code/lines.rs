//! Source code as lines, each with its indentation and the brackets that tie it to other lines.

use std::ops::Range;

use super::quotes::Quotes;

/// A closing bracket passes over at most this many open ones to find its partner.
const MOST_STRAYS: usize = 8;
/// These begin a comment only at the start of a line.
const LINE_COMMENTS: [&str; 4] = ["-- ", "; ", ";;", "% "];

/// One line, or all those that a string, a comment, a here-document or a backslash joins.
pub(super) struct Line {
    pub range: Range<usize>,
    pub indent: usize,
    /// How many brackets of earlier lines it closes.
    pub closes: usize,
    /// How many of its brackets later lines close. A bracket with no partner counts for nothing.
    pub opens: usize,
    /// Whether the outermost of those is a brace.
    pub opens_brace: bool,
}

struct Reader<'a> {
    text: &'a str,
    quotes: Quotes<'a>,
    lines: Vec<Line>,
    /// The brackets that are open, each with the index of its line.
    brackets: Vec<(u8, usize)>,
}

impl Reader<'_> {
    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[from..]).map_or(self.text.len(), |at| from + at)
    }

    /// A brace outranks other brackets, so the `)` of a shell's `case` closes nothing.
    fn close(&mut self, opener: u8) {
        let mut nearest = self.brackets.iter().enumerate().rev().take(MOST_STRAYS);
        let Some((index, &(found, first))) = nearest.find(|(_, it)| it.0 == opener || it.0 == b'{') else {
            return;
        };
        if found != opener {
            return;
        }
        self.brackets.truncate(index);
        let last = self.lines.len() - 1;
        if first < last {
            self.lines[first].opens += 1;
            self.lines[first].opens_brace = opener == b'{';
            self.lines[last].closes += 1;
        }
    }

    /// Adds the line that starts here, and gives its end.
    fn read_line(&mut self, start: usize) -> usize {
        let content = self.text[start..].trim_start_matches([' ', '\t', '\u{FEFF}']);
        let first = self.text.len() - content.len();
        let blanks = &self.text[start..first];
        let indent = blanks.matches(' ').count() + 8 * blanks.matches('\t').count();
        if content.starts_with(char::is_alphabetic) {
            // A parenthesis that is still open where the code steps back out of its line was misread.
            while self.brackets.pop_if(|it| it.0 != b'{' && self.lines[it.1].indent > indent).is_some() {}
        }
        self.lines.push(Line { range: start..start, indent, closes: 0, opens: 0, opens_brace: false });
        let is_comment = LINE_COMMENTS.iter().any(|it| content.starts_with(it));
        let end = if is_comment { self.line_end(first) } else { self.read_code(first) };
        let last = self.lines.len() - 1;
        self.lines[last].range.end = end;
        end
    }

    fn read_code(&mut self, first: usize) -> usize {
        let (bytes, mut at, mut document_end) = (self.text.as_bytes(), first, None);
        while at < bytes.len() && !matches!(bytes[at], b'\n' | b'\r') {
            let follows_space = || at == first || bytes[at - 1].is_ascii_whitespace();
            let skipped = match bytes[at..] {
                [b'\\', b'\r', b'\n', ..] => Some(at + 3),
                [b'\\', _, ..] => Some(at + 2),
                // A directive, a private name or an attribute.
                [b'#', b'a'..=b'z' | b'[', ..] | [b'#', b'!', b'[', ..] => None,
                [b'#', ..] | [b'/', b'/', ..] if follows_space() => Some(self.line_end(at)),
                [b'"' | b'\'' | b'`', ..] => self.quotes.string(at),
                [b'/', b'*', ..] => self.quotes.comment(at),
                [b'/', ..] => self.quotes.regex(at),
                [b'<', b'<', ..] => {
                    let from = document_end.map_or(at, |end| end + 1).min(bytes.len());
                    document_end = self.quotes.here_document(at, from).or(document_end);
                    Some(at + 2)
                }
                [bracket @ (b'(' | b'[' | b'{'), ..] => {
                    self.brackets.push((bracket, self.lines.len() - 1));
                    None
                }
                [bracket @ (b')' | b']' | b'}'), ..] => {
                    self.close(match bracket {
                        b')' => b'(',
                        b']' => b'[',
                        _ => b'{',
                    });
                    None
                }
                _ => None,
            };
            at = skipped.unwrap_or(at + 1);
        }
        document_end.map_or(at, |end| self.line_end(end.max(at)))
    }
}

pub(super) fn read(text: &str) -> Vec<Line> {
    let mut reader = Reader { text, quotes: Quotes::new(text), lines: Vec::new(), brackets: Vec::new() };
    let mut start = 0;
    while start < text.len() {
        let end = reader.read_line(start);
        start = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
    }
    reader.lines
}
