//! The kinds of token in casual text. At each position the first kind that fits wins.
//!
//! Each matcher takes the text from that position and returns what follows its match.

use std::ops::Range;

use super::url;
use crate::words::chars::{ascii_letters, is_digit, is_letter, is_word, strip_run};

pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
    phone_numbers: bool,
    plain: bool,
    may_have_email: bool,
    may_have_path: bool,
    /// Searches that failed would fail again before these positions. Remembering them keeps time linear.
    no_domain_before: usize,
    no_tag_before: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str, phone_numbers: bool, plain: bool) -> Self {
        let may_have_email = plain || text.contains('@');
        let may_have_path = plain || memchr::memchr2(b'/', b':', text.as_bytes()).is_some();
        Self {
            text,
            at: 0,
            phone_numbers,
            plain,
            may_have_email,
            may_have_path,
            no_domain_before: 0,
            no_tag_before: 0,
        }
    }

    fn offset(&self, rest: &str) -> usize {
        self.text.len() - rest.len()
    }

    /// The commonest tokens, where the next character rules out every other kind.
    #[inline]
    fn obvious(rest: &'a str) -> Option<&'a str> {
        let mut after = &rest[ascii_letters(rest)..];
        if after.as_bytes().first().is_some_and(|byte| !byte.is_ascii()) {
            after = after.trim_start_matches(is_letter);
        }
        // An underscore between letters joins them, and rules out a link.
        while let Some(more) =
            after.strip_prefix('_').filter(|more| after.len() < rest.len() && ascii_letters(more) > 0)
        {
            after = &more[ascii_letters(more)..];
        }
        let (letters, next) = (rest.len() - after.len(), after.as_bytes());
        if letters > 0 {
            let ends = match *next {
                [] | [b' ', ..] => true,
                [b'.'] | [b'.' | b':', b' ', ..] if letters > 2 => true,
                // `d` and `p` are mouths, and `o` is a nose.
                [b';' | b'=' | b'*', ..] => letters > 2,
                [b'.' | b':' | b'-' | b'\'' | b'_' | b'+' | b'@' | b'0'..=b'9', ..] => false,
                _ => !after.starts_with(|c| is_word(c) || is_tone(c)),
            };
            return ends.then_some(after);
        }
        // Punctuation of other scripts. Flags, which come in pairs, lie above this range.
        if let Some(after) = rest.strip_prefix(|c| ('\u{80}'..='\u{FFFF}').contains(&c) && !is_word(c)) {
            return (!after.starts_with(|c| c == '\u{200D}' || is_tone(c))).then_some(after);
        }
        let alone = match *next {
            [_] => true,
            // A joiner or a skin tone may follow.
            [_, 0xE2 | 0xF0, ..] => false,
            [b',' | b'"' | b'!' | b'?' | b'\'' | b'`' | b'*' | b'&' | b'%' | b'$' | b'^' | b'~', ..] => true,
            [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'/' | b'\\' | b'|', second, ..] => {
                !matches!(second, b'-' | b'o' | b'O' | b'*' | b'\'' | b':' | b';' | b'=' | b'0'..=b'9' | 0x80..)
            }
            [b':' | b';' | b'=' | b'-' | b'+' | b'<' | b'>' | b'#', b' ', ..] => true,
            [b'.', b' ', third, ..] => third.is_ascii_alphanumeric(),
            _ => false,
        };
        alone.then(|| &rest[1..])
    }

    fn token(&mut self, rest: &'a str) -> Option<&'a str> {
        self.link(rest)
            .or_else(|| self.phone_numbers.then(|| phone_number(rest))?)
            .or_else(|| emoticon(rest))
            .or_else(|| self.tag(rest))
            .or_else(|| arrow(rest))
            .or_else(|| some(rest.strip_prefix('@')?, is_word))
            .or_else(|| joined(some(rest, |c| c == '#')?, is_word, 2))
            .or_else(|| self.may_have_email.then(|| email(rest))?)
            .or_else(|| emoji(rest))
            .or_else(|| flag(rest))
            .or_else(|| joined(rest, |c| is_letter(c) || is_word(c) && c != '_' && !is_digit(c), 3))
            .or_else(|| number(rest))
            .or_else(|| some(rest, is_word))
            .or_else(|| ellipsis(rest))
            .or_else(|| rest.strip_prefix(|_| true))
    }

    fn link(&mut self, rest: &'a str) -> Option<&'a str> {
        if !rest.starts_with(url::in_host) {
            return None;
        }
        self.may_have_path.then(|| url::with_path(rest)).flatten().or_else(|| {
            if self.at < self.no_domain_before && !self.plain || self.text[..self.at].ends_with('@') {
                return None;
            }
            let after_label = some(rest, url::in_label)?;
            self.no_domain_before = self.offset(after_label);
            url::rest_of_domain(after_label)
        })
    }

    fn tag(&mut self, rest: &'a str) -> Option<&'a str> {
        let inside = rest.strip_prefix('<').filter(|_| self.at >= self.no_tag_before || self.plain)?;
        let end = some(inside, |c| c != '>' && !c.is_whitespace())?;
        self.no_tag_before = self.offset(end);
        end.strip_prefix('>')
    }
}

impl Iterator for Scanner<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        let rest = self.text[self.at..].trim_start();
        let start = self.offset(rest);
        self.at = start;
        let after = Self::obvious(rest).filter(|_| !self.plain).or_else(|| self.token(rest))?;
        self.at = self.offset(after);
        Some(start..self.at)
    }
}

/// One or more characters of a kind.
#[inline]
fn some(text: &str, belongs: impl Fn(char) -> bool) -> Option<&str> {
    Some(text.strip_prefix(&belongs)?.trim_start_matches(&belongs))
}

#[inline]
fn optional(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    text.strip_prefix(belongs).unwrap_or(text)
}

/// A North American number: a country digit and an area code if they fit, then three digits and four.
fn phone_number(text: &str) -> Option<&str> {
    fn digits(text: &str, count: usize) -> Option<&str> {
        (0..count).try_fold(text, |text, _| text.strip_prefix(is_digit))
    }
    fn separators(text: &str) -> &str {
        text.trim_start_matches([' ', '*', '-', '.', ')'])
    }
    fn local(text: &str) -> Option<&str> {
        digits(separators(digits(text, 3)?), 4)
    }
    fn national(text: &str) -> Option<&str> {
        digits(optional(text, |c| c == '('), 3)
            .and_then(|rest| local(separators(rest)))
            .or_else(|| local(text))
    }
    text.strip_prefix(|c| c == '+' || c == '(' || is_digit(c))?;
    let country = optional(text, |c| c == '+').strip_prefix(['0', '1']);
    country.and_then(|rest| national(separators(rest))).or_else(|| national(text))
}

/// A face that reads either way, or a heart.
#[inline]
pub(super) fn emoticon(text: &str) -> Option<&str> {
    let brow = |c| matches!(c, '<' | '>');
    let eyes = |c| matches!(c, ':' | ';' | '=' | '8');
    let nose = |c| matches!(c, '-' | 'o' | 'O' | '*' | '\'');
    let mouth = |c| {
        matches!(c, '(' | ')' | '[' | ']' | '{' | '}' | 'd' | 'D' | 'p' | 'P' | '/' | '\\' | '|' | ':' | '@')
    };
    let upright = || optional(optional(text, brow).strip_prefix(eyes)?, nose).strip_prefix(mouth);
    let mirrored = || Some(optional(optional(text.strip_prefix(mouth)?, nose).strip_prefix(eyes)?, brow));
    upright().or_else(mirrored).or_else(|| optional(text.strip_prefix('<')?, |c| c == '/').strip_prefix('3'))
}

fn arrow(text: &str) -> Option<&str> {
    match text.strip_prefix('<') {
        Some(shaft) => some(shaft, |c| c == '-'),
        None => some(text, |c| c == '-')?.strip_prefix('>'),
    }
}

/// At least `least` characters that start and end with a `letter`, and may hold apostrophes and dashes.
#[inline]
fn joined(text: &str, letter: impl Fn(char) -> bool, least: usize) -> Option<&str> {
    let after =
        text.strip_prefix(&letter)?.trim_start_matches(|c| letter(c) || matches!(c, '\'' | '-' | '_'));
    let word = text[..text.len() - after.len()].trim_end_matches(|c| !letter(c));
    word.chars().nth(least - 1).map(|_| &text[word.len()..])
}

fn email(text: &str) -> Option<&str> {
    let in_name = |c| is_word(c) || c == '-';
    let (rest, user) = strip_run(text, 64, |c| in_name(c) || c == '.' || c == '+');
    let (rest, host) = strip_run(rest.strip_prefix('@').filter(|_| user > 0)?, 63, in_name);
    let mut rest = rest.strip_prefix('.').filter(|_| host > 0)?.strip_prefix(in_name)?;
    let mut end = None;
    for _ in 0..251 {
        let Some(next) = optional(rest, |c| c == '.').strip_prefix(in_name) else { break };
        (rest, end) = (next, Some(next));
    }
    end
}

fn is_tone(c: char) -> bool {
    ('\u{1F3FB}'..='\u{1F3FF}').contains(&c)
}

/// A character with a skin tone, or several tied by zero-width joiners.
#[inline]
fn emoji(text: &str) -> Option<&str> {
    let base = text.strip_prefix(|_| true)?;
    let mut rest = optional(base, is_tone);
    while let Some(next) =
        rest.strip_prefix('\u{200D}').and_then(|rest| rest.strip_prefix(|c: char| !c.is_whitespace()))
    {
        rest = optional(next, is_tone);
    }
    (rest.len() < base.len()).then_some(rest)
}

/// Two regional indicators, or the tag sequence of England, Scotland or Wales.
fn flag(text: &str) -> Option<&str> {
    let is_indicator = |c| ('\u{1F1E6}'..='\u{1F1FF}').contains(&c);
    let Some(tags) = text.strip_prefix('\u{1F3F4}') else {
        return text.strip_prefix(is_indicator)?.strip_prefix(is_indicator);
    };
    ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"].into_iter().find_map(|name| {
        name.bytes()
            .try_fold(tags, |rest, byte| rest.strip_prefix(|c| u32::from(c) == 0xE0000 + u32::from(byte)))
    })
}

/// A decimal, fraction, time or range, with a sign at either end.
fn number(text: &str) -> Option<&str> {
    let sign = |c| matches!(c, '+' | '-');
    let rest = some(optional(text, sign), is_digit)?.strip_prefix([',', '/', '.', ':', '-'])?;
    Some(optional(some(rest, is_digit)?, sign))
}

/// Two or more periods on one line, with or without spaces.
fn ellipsis(text: &str) -> Option<&str> {
    fn period(text: &str) -> Option<&str> {
        text.trim_start_matches(|c: char| c.is_whitespace() && c != '\r' && c != '\n').strip_prefix('.')
    }
    std::iter::successors(period(text.strip_prefix('.')?), |rest| period(rest)).last()
}
