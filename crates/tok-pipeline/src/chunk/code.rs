//! The outline of source code in any language. A block is a line with the deeper ones after it, and what closes it.

use std::ops::Range;

use super::outline::Builder;

const COMMENTS: [&str; 8] = ["#", "//", "/*", "--", ";", "%", "(*", "<!--"];
/// Words that go on with the block before them, or close it.
const SEQUELS: [&str; 16] = [
    "else", "elif", "elsif", "elseif", "except", "finally", "catch", "rescue", "ensure", "where", "end",
    "fi", "done", "esac", "then", "until",
];
/// What may open a string or a comment of several lines, and what closes it.
const LONG_QUOTES: [(&str, &str); 4] = [("\"\"\"", "\"\"\""), ("'''", "'''"), ("`", "`"), ("/*", "*/")];

/// Cuts a text into lines, and keeps together those that a string, a comment or a backslash joins.
struct Lines<'a> {
    text: &'a str,
    at: usize,
    /// The kinds of long quote that are known not to be closed.
    unclosed: [bool; LONG_QUOTES.len()],
}

impl Lines<'_> {
    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[from..]).map_or(self.text.len(), |at| from + at)
    }

    /// The place after the long quote that starts at `at`, if one does.
    fn skip_long_quote(&mut self, at: usize) -> Option<usize> {
        let kind = LONG_QUOTES.iter().position(|(open, _)| self.text[at..].starts_with(open))?;
        let ((open, close), unclosed) = (LONG_QUOTES[kind], &mut self.unclosed[kind]);
        let body = Some(&self.text[at + open.len()..]).filter(|_| !*unclosed)?;
        let is_escaped = |end: usize| {
            open.len() == 3 && body[..end].bytes().rev().take_while(|&it| it == b'\\').count() % 2 == 1
        };
        let end = body.match_indices(close).map(|(end, _)| end).find(|&end| !is_escaped(end));
        *unclosed = end.is_none();
        Some(at + open.len() + end? + close.len())
    }

    /// The place after a string that starts at `at` and is short, as one on a line is.
    fn skip_string(&self, at: usize) -> Option<usize> {
        let (bytes, mut escaped) = (&self.text.as_bytes()[at..], false);
        let mut line = bytes[1..].iter().take(500).take_while(|&&byte| byte != b'\n');
        let length = line.position(|&byte| {
            let closes = !escaped && byte == bytes[0];
            escaped = !escaped && byte == b'\\';
            closes
        });
        Some(at + length? + 2)
    }
}

impl Iterator for Lines<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let (bytes, start) = (self.text.as_bytes(), Some(self.at).filter(|&at| at < self.text.len())?);
        let mut at = start;
        while at < bytes.len() && !matches!(bytes[at], b'\n' | b'\r') {
            let follows_space = || at == start || bytes[at - 1].is_ascii_whitespace();
            at = match bytes[at..] {
                [b'\\', b'\r', b'\n', ..] => at + 3,
                [b'\\', b'\n', ..] => at + 2,
                [b'#', ..] | [b'/', b'/', ..] if follows_space() => self.line_end(at),
                [b'"' | b'\'', ..] => {
                    self.skip_long_quote(at).or_else(|| self.skip_string(at)).unwrap_or(at + 1)
                }
                [b'`', ..] => self.skip_long_quote(at).unwrap_or(at + 1),
                [b'/', b'*', ..] if follows_space() => self.skip_long_quote(at).unwrap_or(at + 1),
                _ => at + 1,
            };
        }
        self.at = at + 1;
        Some(start..at)
    }
}

struct Open {
    start: usize,
    indent: usize,
    /// Whether its last line at that indentation ends in a brace.
    is_braced: bool,
}

fn goes_on(block: &Open, line: &str) -> bool {
    let (word, rest) =
        line.split_at(line.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(line.len()));
    let is_variable = rest.trim_start().starts_with(['=', '.', '[', ',', '+', '-']);
    let is_label = block.is_braced && line.ends_with(':');
    line.starts_with([')', ']', '}'])
        || line == "{"
        || line.starts_with("</")
        || is_label
        || SEQUELS.contains(&word) && !is_variable
}

fn is_decorator(line: &str) -> bool {
    line.starts_with('@')
        || line.starts_with("template") && line.ends_with('>')
        || line.starts_with('[') && line.ends_with(']')
}

pub(super) fn read(out: &mut Builder<'_>) {
    let (text, mut open) = (out.text, Vec::<Open>::new());
    // The end of the last line of code, and the start of the comments right before this line.
    let (mut code_end, mut comments) = (0, None::<usize>);
    for range in (Lines { text, at: 0, unclosed: Default::default() }) {
        let (start, line) = (range.start, text[range.clone()].trim_start_matches('\u{FEFF}').trim());
        if line.is_empty() {
            // The second half of a CRLF is no line.
            comments = comments.filter(|_| {
                range.is_empty() && text[..start].ends_with('\r') && text[start..].starts_with('\n')
            });
            continue;
        }
        if let Some(first) = comments.take() {
            out.tie(first..start);
        }
        // A comment's indentation says nothing: it may be commented-out code, or a preprocessor's line.
        if COMMENTS.iter().any(|it| line.starts_with(it)) {
            out.block(range, true);
            comments = Some(start);
            continue;
        }
        let blanks = text[range.clone()].bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
        let indent = blanks.map(|byte| if byte == b'\t' { 8 } else { 1 }).sum();
        let is_over =
            |block: &mut Open| block.indent > indent || block.indent == indent && !goes_on(block, line);
        let mut closed = None;
        while let Some(block) = open.pop_if(is_over) {
            out.block(block.start..code_end, true);
            closed = Some(block);
        }
        let is_braced = line.ends_with('{');
        match (open.last_mut(), closed) {
            (Some(block), _) if block.indent == indent => {
                block.is_braced = is_braced || block.is_braced && line.ends_with(':');
                out.block(range.clone(), true);
            }
            (outer, before) => {
                let introducer = match before {
                    Some(before) => Some(before.start)
                        .filter(|&at| before.indent == indent && is_decorator(text[at..code_end].trim())),
                    // A block's first line stays with the line that opens it.
                    None => outer.map(|outer| outer.start).filter(|&at| !text[at..code_end].contains('\n')),
                };
                introducer.into_iter().for_each(|first| out.tie(first..start));
                open.push(Open { start, indent, is_braced });
                out.block(range.clone(), true);
            }
        }
        code_end = range.end;
    }
    open.into_iter().for_each(|block| out.block(block.start..code_end, true));
}
