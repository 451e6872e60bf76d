//! Python's character classes, and small steps through text.
//!
//! Python has two sets. The `regex` package, which runs most of NLTK's patterns, agrees with Rust.
//! `re` and `str`, which run the rest and all of spaCy's, don't.

use std::sync::LazyLock;

use super::categories::{LETTER, NUMBER, category};
use crate::class;

/// `\w` of the `regex` package.
#[inline]
pub(super) fn is_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    is_letter(c) || class::is_word_char(c)
}

#[inline]
pub(super) fn is_letter(c: char) -> bool {
    category(c) & LETTER != 0
}

/// `\w` of `re`: no marks, but every kind of number.
pub(super) fn is_re_word(c: char) -> bool {
    c == '_' || is_letter_or_number(c)
}

pub(super) fn is_letter_or_number(c: char) -> bool {
    category(c) & (LETTER | NUMBER) != 0
}

/// `\s` of `re`, and `str.isspace`: Unicode's whitespace and four control characters.
#[inline]
pub(super) fn is_re_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// `\d` of both: a decimal digit of any script.
#[inline]
pub(super) fn is_digit(c: char) -> bool {
    static DIGITS: LazyLock<Vec<(char, char)>> = LazyLock::new(|| class::ranges(r"\d"));
    if c.is_ascii() { c.is_ascii_digit() } else { category(c) == NUMBER && class::contains(&DIGITS, c) }
}

/// The small ASCII letter that the `regex` package takes `c` for when it ignores case, or else `c`.
#[inline]
pub(super) fn fold(c: char) -> char {
    match c {
        'İ' => 'i',
        'ſ' => 's',
        '\u{212A}' => 'k',
        _ => c.to_ascii_lowercase(),
    }
}

/// What follows `word` at the start of `text`, whose characters are compared through `fold`.
pub(super) fn strip_folded<'a>(text: &'a str, word: &str, fold: impl Fn(char) -> char) -> Option<&'a str> {
    let mut chars = text.chars();
    word.chars().all(|wanted| chars.next().map(&fold) == Some(wanted)).then_some(chars.as_str())
}

/// What follows the run of at most `most` characters at the start of `text`, and how many it has.
#[inline]
pub(super) fn strip_run(text: &str, most: usize, belongs: impl Fn(char) -> bool) -> (&str, usize) {
    let (mut rest, mut count) = (text, 0);
    while let Some(shorter) = rest.strip_prefix(&belongs).filter(|_| count < most) {
        (rest, count) = (shorter, count + 1);
    }
    (rest, count)
}

/// How many ASCII letters `text` starts with.
#[inline]
pub(super) fn ascii_letters(text: &str) -> usize {
    text.bytes().position(|byte| !byte.is_ascii_alphabetic()).unwrap_or(text.len())
}
