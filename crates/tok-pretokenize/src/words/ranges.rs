//! Paragraphs and sentences, as [`WordTokenizer`](super::WordTokenizer) finds them. A program that calls only these
//! is built without all the rules for words.

use std::ops::Range;

use super::{Punkt, sentences, simple};

fn collect(find: impl FnOnce(&mut dyn FnMut(Range<usize>))) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    find(&mut |range| ranges.extend((!range.is_empty()).then_some(range)));
    ranges
}

/// What lies between blank lines.
pub fn paragraphs(text: &str) -> Vec<Range<usize>> {
    collect(|emit| simple::paragraphs(text, emit))
}

/// Each sentence of UAX #29, without the whitespace around it.
pub fn unicode_sentences(text: &str) -> Vec<Range<usize>> {
    collect(|emit| sentences::each(text, false, emit))
}

/// Each sentence, as NLTK's `sent_tokenize` finds it with that model.
pub fn punkt_sentences(text: &str, model: &Punkt) -> Vec<Range<usize>> {
    collect(|emit| model.sentences(text, emit))
}
