//! Kiss and Strunk's Punkt, which tells the periods that end sentences from the others, as NLTK 3.10 runs it.

mod decide;
mod english;
pub(super) mod files;
mod tokens;

use std::ops::Range;

use ahash::{AHashMap, AHashSet};

use super::chars::is_re_space;

/// What Punkt knows of one language.
#[derive(Clone, Debug)]
pub struct Punkt {
    /// All words here are in lowercase, and without a final period.
    abbreviations: AHashSet<String>,
    /// The words that follow each word with no sentence ending between them.
    collocations: AHashMap<String, AHashSet<String>>,
    /// Words that often start a sentence.
    starters: AHashSet<String>,
    /// The flags of [`decide`] for the ways in which each word has been seen written.
    cases: AHashMap<String, u8>,
}

/// A `.`, `?` or `!` that has punctuation or a further word after it.
struct Candidate {
    mark: usize,
    /// Where the next sentence would start.
    next: usize,
    /// From the word before it to the end of what follows.
    context: Range<usize>,
}

fn is_ascii_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Of several in one word, only the last counts.
fn candidates(text: &str) -> impl Iterator<Item = Candidate> {
    let (bytes, mut word, mut searched) = (text.as_bytes(), 0, 0);
    let all = memchr::memchr3_iter(b'.', b'?', b'!', bytes).filter_map(move |mark| {
        let after = text[mark + 1..].chars().next()?;
        let (next, end) = if tokens::ends_word(after) {
            (mark + 1, mark + 1 + after.len_utf8())
        } else {
            let rest =
                Some(text[mark + 1..].trim_start()).filter(|it| after.is_whitespace() && !it.is_empty())?;
            let next = text.len() - rest.len();
            (next, next + rest.find(char::is_whitespace).unwrap_or(rest.len()))
        };
        // NLTK overlooks a space that is the text's first character.
        let space = bytes[searched..mark].iter().rposition(|&byte| is_ascii_space(byte)).filter(|&at| at > 0);
        (word, searched) = (space.map_or(word, |at| searched + at + 1), mark);
        Some(Candidate { mark, next, context: word..end })
    });
    let mut all = all.peekable();
    std::iter::from_fn(move || {
        loop {
            let one = all.next()?;
            if all.peek().is_none_or(|later| one.mark <= later.context.start) {
                return Some(one);
            }
        }
    })
}

/// If a sentence starts with quotes or brackets that close the one before: their length, and that with the spaces
/// after them.
fn closers(sentence: &str) -> Option<(usize, usize)> {
    let rest = sentence
        .trim_start_matches(|c| matches!(c, '"' | '\'' | ')' | ']' | '}') || tokens::is_curly_quote(c));
    let stands_apart = || rest.chars().next().is_none_or(char::is_whitespace) || rest.starts_with("--");
    (rest.len() < sentence.len() && stands_apart())
        .then(|| (sentence.len() - rest.len(), sentence.len() - rest.trim_start().len()))
}

impl Punkt {
    /// Gives each sentence's range. The first includes any whitespace that the text starts with.
    pub(super) fn sentences(&self, text: &str, mut emit: impl FnMut(Range<usize>)) {
        let (mut buffer, mut start) = (String::new(), 0);
        let ends = candidates(text).filter(|it| self.has_end(&text[it.context.clone()], &mut buffer));
        let last = text.trim_end_matches(is_re_space).len();
        let mut before: Option<Range<usize>> = None;
        for (end, next) in ends.map(|it| (it.mark + 1, it.next)).chain([(last, last)]) {
            let mut sentence = std::mem::replace(&mut start, next)..end;
            if let Some(mut before) = before {
                if let Some((own, skipped)) = text.get(sentence.clone()).and_then(closers) {
                    (before.end, sentence.start) = (sentence.start + own, sentence.start + skipped);
                }
                Some(before).filter(|it| !it.is_empty()).map(&mut emit);
            }
            before = Some(sentence);
        }
        before.filter(|it| !it.is_empty()).map(emit);
    }

    /// Whether a sentence ends between a plain word with its mark and the next word, whatever is around them.
    pub(super) fn ends_between(&self, left: &str, right: &str) -> bool {
        let marked = left.trim_end_matches([' ', '\t', '\r', '\n']);
        let Some(word) = marked.strip_suffix(['.', '?', '!']) else { return false };
        let before = word.trim_end_matches(char::is_alphabetic);
        let after = right.trim_start_matches(char::is_alphabetic);
        let next = &right[..right.len() - after.len()];
        before.len() > 1
            && before.len() < word.len()
            && before.ends_with([' ', '\n'])
            && !next.is_empty()
            && after.starts_with([' ', '\n'])
            && self.has_end(&[&left[before.len()..], next].concat(), &mut String::new())
    }
}
