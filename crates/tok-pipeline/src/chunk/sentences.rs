//! The sentences of running text in any script.

use std::ops::Range;
use std::sync::LazyLock;

use tok_pretokenize::words::{Punkt, ranges};

/// UAX #29 leaves these with the sentence before, unless a space comes first.
const OPENING_MARKS: [char; 11] = ['「', '『', '（', '《', '〈', '【', '〔', '“', '‘', '(', '['];

/// Punkt tells periods from abbreviations, and knows no mark such as `。` or `।`. Unicode's rules find those.
pub(super) fn sentences(text: &str) -> Vec<Range<usize>> {
    static PUNKT: LazyLock<Punkt> = LazyLock::new(Punkt::english);
    let mut found = Vec::new();
    for Range { mut start, end } in ranges::punkt_sentences(text, &PUNKT) {
        if !text[start..end].is_ascii() {
            let (offset, masked) = (start, without_punkts_marks(&text[start..end]));
            for next in ranges::unicode_sentences(&masked).iter().skip(1).map(|part| offset + part.start) {
                let next = start + text[start..next].trim_end_matches(OPENING_MARKS).len();
                found.push(start..next);
                start = next;
            }
        }
        found.push(start..end);
    }
    found
}

/// The text with a space for each line break, and a comma for each mark on which Punkt has had its say. It has had none
/// on a `!` or a `?` between Chinese words.
fn without_punkts_marks(text: &str) -> String {
    let mask = |(at, c): (usize, char)| match c {
        '\n' | '\r' => ' ',
        '.' => ',',
        '!' | '?' if text[..at].ends_with(|before: char| before.is_ascii()) => ',',
        _ => c,
    };
    text.char_indices().map(mask).collect()
}
