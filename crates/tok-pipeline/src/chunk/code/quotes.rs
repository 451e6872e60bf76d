//! Where a string, a comment, a regular expression or a here-document ends, in a language that isn't known.
//!
//! One language's quote is another's apostrophe, so each function here gives `None` unless what it finds looks closed.

use std::collections::BTreeSet;

use memchr::memmem;

/// A regular expression is looked for this far.
const LONGEST_REGEX: usize = 500;
/// Learning that a delimiter never comes takes reading the whole text, so it is done only this often.
const MOST_MISSING: usize = 16;

pub(super) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The word that a text starts with, which may be empty, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()))
}

/// Whether this could follow the end of a literal.
fn follows_literal(rest: &str) -> bool {
    rest.bytes().next().is_none_or(|byte| byte.is_ascii_whitespace() || b",;.|>)]}".contains(&byte))
}

fn is_escaped(before: &str) -> bool {
    before.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
}

fn is_one_line(text: &str) -> bool {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_none()
}

/// Each method takes the place where something may start, and gives the place after it.
pub(super) struct Quotes<'a> {
    text: &'a str,
    /// The closing delimiters that are known not to come any more.
    missing: Vec<String>,
    /// Each line that is one word, with its end. It is filled when the first here-document asks.
    lone_words: Option<BTreeSet<(&'a str, usize)>>,
}

impl<'a> Quotes<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, missing: Vec::new(), lone_words: None }
    }

    fn after(&mut self, from: usize, delimiter: &str, has_escapes: bool) -> Option<usize> {
        if self.missing.len() == MOST_MISSING || self.missing.iter().any(|it| it == delimiter) {
            return None;
        }
        let body = &self.text[from..];
        let mut places = memmem::find_iter(body.as_bytes(), delimiter);
        let found = places.find(|&at| !(has_escapes && is_escaped(&body[..at])));
        self.missing.extend(found.is_none().then(|| delimiter.to_owned()));
        Some(from + found? + delimiter.len())
    }

    /// At a `"`, a `'` or a backtick.
    pub fn string(&mut self, at: usize) -> Option<usize> {
        let (before, rest) = self.text.split_at(at);
        let unhashed = before.trim_end_matches('#');
        if rest.starts_with('"') && unhashed.len() < at && unhashed.ends_with('r') {
            // Rust's r#"…"#.
            return self.after(at + 1, &format!("\"{}", &before[unhashed.len()..]), false);
        }
        if rest.starts_with('"') && before.ends_with('R') {
            // C++'s R"tag(…)tag".
            let (tag, body) = split_word(&rest[1..]);
            if body.starts_with('(') {
                return self.after(at + 1, &format!("){tag}\""), false);
            }
        }
        match ["\"\"\"", "'''"].into_iter().find(|triple| rest.starts_with(triple)) {
            Some(triple) => self.after(at + 3, triple, true),
            None => self.plain_string(at),
        }
    }

    fn plain_string(&self, at: usize) -> Option<usize> {
        let (quote, body) = (self.text.as_bytes()[at], &self.text[at + 1..]);
        let mut quotes = memchr::memchr_iter(quote, body.as_bytes()).peekable();
        let first = *quotes.peek()?;
        let unescaped = quotes.find(|&end| !is_escaped(&body[..end]));

        let is_apostrophe = |end: usize| quote == b'\'' && body[end + 1..].starts_with(is_word);
        let short = unescaped.filter(|&end| is_one_line(&body[..end]) && !is_apostrophe(end));
        // A shell's '\' and Go's `\` have no escapes.
        let raw =
            || Some(first).filter(|&end| is_one_line(&body[..end]) && follows_literal(&body[end + 1..]));
        let long = || {
            let (name, rest) = split_word(body);
            let is_lifetime = name.starts_with(|c: char| !c.is_uppercase()) && !rest.starts_with('/');
            let can_open = quote != b'\'' || !is_lifetime && !self.text[..at].ends_with(is_word);
            unescaped.filter(|&end| can_open && follows_literal(&body[end + 1..]))
        };
        Some(at + short.or_else(raw).or_else(long)? + 2)
    }

    /// At a `/*`, which in a shell is a pattern of paths.
    pub fn comment(&mut self, at: usize) -> Option<usize> {
        let (before, body) = (&self.text[..at], &self.text[at + 2..]);
        let is_path = before.ends_with(|c| is_word(c) || "\"'})/.*#%".contains(c))
            || body.trim_start_matches(' ').starts_with([')', ']', '|']);
        if is_path { None } else { self.after(at + 2, "*/", false) }
    }

    /// At a `/`, which after a value is a division.
    pub fn regex(&self, at: usize) -> Option<usize> {
        let before = self.text[..at].trim_end_matches([' ', '\t']);
        if !before.ends_with(|c| "(,=:[!&|?{;>~\n\r".contains(c)) && !before.ends_with("return") {
            return None;
        }
        let body = self.text.as_bytes()[at + 1..].iter().take(LONGEST_REGEX);
        let (mut is_escaped, mut is_in_class) = (false, false);
        for (index, &byte) in body.enumerate() {
            match byte {
                b'\n' | b'\r' => break,
                b'[' | b']' if !is_escaped => is_in_class = byte == b'[',
                b'/' if !is_escaped && !is_in_class => {
                    let end = at + index + 2;
                    let after_flags = self.text[end..].trim_start_matches(|c| "dgimsuvxy".contains(c));
                    return follows_literal(after_flags).then_some(end);
                }
                _ => {}
            }
            is_escaped = !is_escaped && byte == b'\\';
        }
        None
    }

    /// At a `<<`, which is a shift unless its word comes again on a line of its own, after `from`.
    pub fn here_document(&mut self, at: usize, from: usize) -> Option<usize> {
        let (text, rest) = (self.text, &self.text[at + 2..]);
        let may_be_indented = rest.starts_with(['-', '~', '<']);
        let rest = rest[usize::from(may_be_indented)..].trim_start_matches([' ', '\'', '"', '\\']);
        let word = Some(split_word(rest).0).filter(|word| !word.is_empty())?;
        let lone_words = self.lone_words.get_or_insert_with(|| lone_words(text));
        let &(_, end) = lone_words.range((word, from)..=(word, text.len())).next()?;
        (may_be_indented || text[..end - word.len()].ends_with(['\n', '\r'])).then_some(end)
    }
}

fn lone_words(text: &str) -> BTreeSet<(&str, usize)> {
    let (mut words, mut line_end) = (BTreeSet::new(), 0);
    for line in text.split_inclusive(['\n', '\r']) {
        line_end += line.len();
        let (word, rest) = split_word(line.trim_start());
        // PHP's last line has the statement's semicolon.
        if !word.is_empty() && matches!(rest.trim_end(), "" | ";") {
            words.insert((word, line_end - rest.len()));
        }
    }
    words
}
