//! Cuts raw text into words by its bytes alone, for a cache in front of a whole pipeline.

use fearless_simd::Simd;

use super::Spans;
use super::masks::{Bytes, below};

#[derive(Clone, Copy, Debug)]
pub(super) enum Cuts {
    Between { punctuation: bool, ideographs: bool },
    BeforeSpaces,
}

#[inline(always)]
pub(super) fn scan<S: Simd>(simd: S, cuts: Cuts, text: &str, from: usize, spans: &mut Spans) -> usize {
    (spans.starts.len, spans.ends.len) = (0, 0);
    match cuts {
        Cuts::Between { punctuation, ideographs } => {
            between(simd, punctuation, ideographs, text, from, spans)
        }
        Cuts::BeforeSpaces => before_spaces(simd, text, from, spans),
    }
}

#[inline(always)]
fn before_spaces<S: Simd>(simd: S, text: &str, from: usize, spans: &mut Spans) -> usize {
    let bounds = &mut spans.starts;
    bounds.push(from);
    let mut after_space = 1;
    for at in (from..text.len()).step_by(64) {
        if bounds.is_full() {
            return bounds.last();
        }
        let space = Bytes::load(simd, &text.as_bytes()[at..]).equal(b' ');
        bounds.push_bits(at, space & !(space << 1 | after_space));
        after_space = space >> 63;
    }
    if from < text.len() {
        bounds.push(text.len());
    }
    text.len()
}

#[inline(always)]
fn between<S: Simd>(
    simd: S,
    punctuation: bool,
    ideographs: bool,
    text: &str,
    from: usize,
    spans: &mut Spans,
) -> usize {
    // What the last window passes on: whether it ended inside a word, and the cuts that fall in this one.
    let (mut after_word, mut carried_cuts) = (0, 0);
    // The range includes the text's end, so that the last word is closed.
    for at in (from..=text.len()).step_by(64) {
        if spans.starts.is_full() {
            return spans.ends.last();
        }
        let rest = &text.as_bytes()[at..];
        let bytes = Bytes::load(simd, rest);
        let word = !(bytes.equal(b' ') | bytes.within(b'\t', b'\n') | bytes.equal(b'\r')) & below(rest.len());
        let mut cuts = std::mem::take(&mut carried_cuts);
        if punctuation {
            let alphanumeric = bytes.within(b'0', b'9') | bytes.within(b'A', b'Z') | bytes.within(b'a', b'z');
            let alone = bytes.within(b'!', b'~') & !alphanumeric;
            cuts |= alone | alone << 1;
            carried_cuts |= alone >> 63;
        }
        if ideographs {
            // U+4E00 is E4 B8 80, and U+9FFF is E9 BF BF.
            let next_is_high = bytes.within(0xB8, 0xBF) >> 1 | u64::from(rest.get(64) >= Some(&0xB8)) << 63;
            let alone = bytes.within(0xE5, 0xE9) | bytes.equal(0xE4) & next_is_high;
            cuts |= alone | alone << 3;
            carried_cuts |= alone >> 61;
        }
        let before = word << 1 | after_word;
        after_word = word >> 63;
        spans.starts.push_bits(at, word & (!before | cuts));
        spans.ends.push_bits(at, before & (!word | cuts));
    }
    text.len()
}
