//! The tokens that Punkt sees around a possible end of a sentence. A word keeps its period.

use crate::words::chars::is_re_space;

pub(super) fn is_curly_quote(c: char) -> bool {
    matches!(c, '‘' | '’' | '“' | '”' | '«' | '»')
}

/// Whether a character can't be inside a word.
#[inline]
pub(super) fn ends_word(c: char) -> bool {
    matches!(c, ')' | '"' | ';' | '}' | ']' | '*' | ':' | '@' | '\'' | '(' | '{' | '[' | '?' | '!')
        || is_curly_quote(c)
}

/// The length of a dash or an ellipsis at the start: `--`, `..` or `. . .`, or a longer one.
fn long_mark(text: &str) -> Option<usize> {
    let mark = text.chars().next().filter(|c| matches!(c, '-' | '.'))?;
    let run = text.len() - text.trim_start_matches(mark).len();
    if run > 1 || mark == '-' {
        return (run > 1).then_some(run);
    }
    let spaced = |rest: &&str| -> Option<usize> {
        rest.strip_prefix(char::is_whitespace)?.strip_prefix('.').map(|after| rest.len() - after.len())
    };
    let (mut rest, mut periods) = (&text[1..], 1);
    while let Some(step) = spaced(&rest) {
        (rest, periods) = (&rest[step..], periods + 1);
    }
    (periods > 2).then_some(text.len() - rest.len())
}

fn word_ends_before(rest: &str) -> bool {
    rest.chars().next().is_none_or(|c| c.is_whitespace() || ends_word(c)) || long_mark(rest).is_some()
}

/// The length of the token that a line starts with.
fn length(line: &str, first: char) -> usize {
    if let Some(length) = long_mark(line) {
        return length;
    }
    if matches!(
        first,
        '(' | '"' | '`' | '{' | '[' | ':' | ';' | '&' | '#' | '*' | '@' | ')' | '}' | ']' | '-' | ','
    ) {
        return 1;
    }
    let ends = |&(at, c): &(usize, char)| {
        !c.is_ascii_alphanumeric() && word_ends_before(&line[at + usize::from(c == ',')..])
    };
    line.char_indices().skip(1).find(ends).map_or(line.len(), |(at, _)| at)
}

pub(super) fn all(context: &str) -> impl Iterator<Item = &str> {
    let (mut line, mut later) = ("", context);
    std::iter::from_fn(move || {
        loop {
            line = line.trim_start();
            if let Some(first) = line.chars().next() {
                let token;
                (token, line) = line.split_at(length(line, first));
                return Some(token);
            }
            let end = later.bytes().position(|byte| byte == b'\n').map_or(later.len(), |at| at + 1);
            (line, later) = Some(later.split_at(end)).filter(|_| end > 0)?;
            line = if line.chars().all(is_re_space) { "" } else { line.trim_end_matches('\n') };
        }
    })
}
