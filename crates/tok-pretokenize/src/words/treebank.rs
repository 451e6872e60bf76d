//! The Penn Treebank's rules and NLTK's revision of them.
//!
//! The rules are defined as a series of rewrites, which [`passes`] follows to the letter. Their order matters
//! only around quotes, contractions and the last period, so one scan here does every other chunk of text.

mod detokenize;
mod passes;
mod spelling;

use std::ops::Range;

pub use self::detokenize::detokenize;
use self::passes::Passes;
use self::spelling::{BRACKET_NAMES, CONTRACTIONS, is_closer, periods};
use super::Word;
use super::chars::{is_digit, is_re_space};

#[derive(Clone, Copy, Debug)]
pub(super) struct Treebank {
    /// Whether NLTK's additions apply.
    pub(super) improved: bool,
    pub(super) names_brackets: bool,
}

impl Treebank {
    pub(super) fn tokenize<'a>(self, text: &'a str, plain: bool, out: &mut Vec<Word<'a>>) {
        let (first, mut passes) = (out.len(), Passes::new(self.improved));
        let tail = if plain { 0 } else { tail(text) };
        let mut at = 0;
        loop {
            at = tail - text[at..tail].trim_start_matches(is_re_space).len();
            if at == tail {
                break;
            }
            let before = out.len();
            at = self.scan(text, at, out).unwrap_or_else(|| {
                out.truncate(before);
                let end = text[at..].find(is_re_space).map_or(text.len(), |len| at + len);
                passes.run(text, at..end, out);
                end
            });
        }
        if tail < text.len() {
            passes.run(text, tail..text.len(), out);
        }
        if self.names_brackets {
            for word in &mut out[first..] {
                if let Some(&(_, name)) = BRACKET_NAMES.iter().find(|(bracket, _)| word.text == *bracket) {
                    word.text = name.into();
                }
            }
        }
    }

    /// Cuts the chunk from `start` to the next whitespace and returns its end, unless it needs the passes.
    #[inline]
    fn scan<'a>(self, text: &'a str, mut start: usize, out: &mut Vec<Word<'a>>) -> Option<usize> {
        let mut emit = |range: Range<usize>| {
            if !range.is_empty() {
                out.push(Word::new(text, range));
            }
        };
        let (bytes, mut at) = (text.as_bytes(), start);
        loop {
            let run = at;
            while bytes.get(at).is_some_and(u8::is_ascii_alphabetic) {
                at += 1;
            }
            if is_contraction(&bytes[run..at]) {
                return None;
            }
            // No character that a rule names starts with any other byte outside ASCII.
            while bytes.get(at).is_some_and(|byte| !matches!(byte, ..0x80 | 0xC2 | 0xC4 | 0xE1..=0xE3)) {
                at += 1;
            }
            if bytes.get(at).is_some_and(u8::is_ascii_alphabetic) {
                continue;
            }
            let rest = &text[at..];
            let Some(c) = rest.chars().next().filter(|&c| !is_re_space(c)) else {
                emit(start..at);
                return Some(at);
            };
            let alone = match c {
                // The last two can be the `i` of "gimme".
                '"' | '\'' | '`' | 'İ' | 'ı' => return None,
                ',' | ':' if rest[1..].starts_with([',', ':']) => return None,
                ',' | ':' => usize::from(!rest[1..].starts_with(is_digit)),
                '.' => periods(rest, self.improved).unwrap_or(0),
                '-' if rest.starts_with("--") => 2,
                ';' | '@' | '#' | '$' | '%' | '&' | '?' | '!' => 1,
                '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>' => 1,
                '*' | '«' | '“' | '‘' | '„' | '»' | '”' | '’' | '‒'..='―' if self.improved => {
                    c.len_utf8()
                }
                _ => 0,
            };
            if alone > 0 {
                emit(start..at);
                emit(at..at + alone);
                start = at + alone;
            }
            at += alone.max(c.len_utf8());
        }
    }
}

#[inline]
fn is_contraction(letters: &[u8]) -> bool {
    matches!(letters.len(), 5 | 6)
        && CONTRACTIONS.iter().any(|(left, right)| {
            let (start, end) = letters.split_at(left.len());
            start.eq_ignore_ascii_case(left.as_bytes()) && end.eq_ignore_ascii_case(right.as_bytes())
        })
}

/// The start of the chunk that may hold the last period, or else the end of the text.
fn tail(text: &str) -> usize {
    match text.trim_end().trim_end_matches(|c| is_closer(c, true)).strip_suffix('.') {
        Some(before) => before.trim_end_matches(|c| !is_re_space(c)).len(),
        None => text.len(),
    }
}
