//! Cuts raw text into words by its bytes alone, for a cache in front of a whole pipeline.

use fearless_simd::Simd;

use crate::Ranges;
use crate::bytes::{Bytes, below};

#[derive(Clone, Copy, Debug)]
pub(crate) enum AsciiWords {
    Between { punctuation: bool, ideographs: bool },
    BeforeSpaces,
}

impl AsciiWords {
    /// The pattern whose matches are the words: the plain twin.
    pub(crate) fn pattern(self) -> String {
        let Self::Between { punctuation, ideographs } = self else { return " +[^ ]*|[^ ]+".into() };
        let alone = [(punctuation, "[:punct:]"), (ideographs, r"\u4E00-\u9FFF")];
        match alone.map(|(on, class)| if on { class } else { "" }).concat().as_str() {
            "" => r"[^ \t\n\r]+".into(),
            alone => format!(r"[{alone}]|[^{alone} \t\n\r]+"),
        }
    }
}

#[inline(always)]
pub(crate) fn scan<S: Simd>(
    simd: S,
    words: AsciiWords,
    text: &str,
    from: usize,
    ranges: &mut Ranges,
) -> usize {
    ranges.clear();
    match words {
        AsciiWords::Between { punctuation, ideographs } => {
            between(simd, punctuation, ideographs, text, from, ranges)
        }
        AsciiWords::BeforeSpaces => before_spaces(simd, text, from, ranges),
    }
}

#[inline(always)]
fn before_spaces<S: Simd>(simd: S, text: &str, from: usize, ranges: &mut Ranges) -> usize {
    let bounds = &mut ranges.starts;
    bounds.push(from);
    let mut after_space = 1;
    for at in (from..text.len()).step_by(64) {
        if bounds.is_full() {
            return bounds.last();
        }
        let space = Bytes::load(simd, &text.as_bytes()[at..]).equal(b' ');
        bounds.push_bits(simd, at, space & !(space << 1 | after_space));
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
    ranges: &mut Ranges,
) -> usize {
    // What the last window passes on: whether it ended inside a word, and the cuts that fall in this one.
    let (mut after_word, mut carried_cuts) = (0, 0);
    // The range includes the text's end, so that the last word is closed.
    for at in (from..=text.len()).step_by(64) {
        if ranges.starts.is_full() {
            return ranges.ends.last();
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
        ranges.starts.push_bits(simd, at, word & (!before | cuts));
        ranges.ends.push_bits(simd, at, before & (!word | cuts));
    }
    text.len()
}
