//! Extended grapheme clusters, by the rules of UAX #29 for Unicode 17.
//!
//! They decide ids under a charsmap, so they must stay those of tokenizers 0.23.3 whatever Unicode does later. That is
//! why they don't come from unicode-segmentation, whose version is the user's to choose.

use crate::grapheme_class::GraphemeClass::{self, *};
use crate::tables::GRAPHEME_CLASSES;

#[inline]
fn class(c: char) -> GraphemeClass {
    match c {
        ' '..='~' => Other,
        _ => GRAPHEME_CLASSES[GRAPHEME_CLASSES.partition_point(|run| run.0 <= u32::from(c)) - 1].1,
    }
}

/// Whether two characters are one grapheme when they stand alone, in the Unicode 17 of [`Scope::Grapheme`](crate::Scope).
pub fn share_grapheme(before: char, after: char) -> bool {
    continues(before.encode_utf8(&mut [0; 4]), class(before), class(after))
}

/// Each grapheme of `text`, with its start.
pub(crate) fn graphemes(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut chars = text.char_indices().map(|(at, c)| (at, class(c))).peekable();
    std::iter::from_fn(move || {
        let (start, mut last) = chars.next()?;
        while let Some((_, next)) = chars.next_if(|&(at, next)| continues(&text[start..at], last, next)) {
            last = next;
        }
        let end = chars.peek().map_or(text.len(), |&(at, _)| at);
        Some((start, &text[start..end]))
    })
}

/// Whether a character of the class `next` goes on with `grapheme`, whose last character is of the class `last`.
#[inline]
fn continues(grapheme: &str, last: GraphemeClass, next: GraphemeClass) -> bool {
    let backwards = || grapheme.chars().rev().map(class);
    // Every 28th syllable has no trailing consonant, and so can take more of a vowel.
    let is_open_syllable = |c: char| (u32::from(c) - 0xAC00) % 28 == 0;
    match (last, next) {
        (Return, LineFeed) => true,
        (Return | LineFeed | Control, _) | (_, Return | LineFeed | Control) => false,
        (_, Extend | Linker | NonJoiner | Joiner | SpacingMark) | (Prepend, _) => true,
        (Leading, Leading | Vowel | Syllable) | (Vowel, Vowel) | (Vowel | Syllable | Trailing, Trailing) => {
            true
        }
        (Syllable, Vowel) => grapheme.ends_with(is_open_syllable),
        (Extend | Linker | Joiner, Consonant) => {
            let is_mark = |class: &GraphemeClass| matches!(class, Extend | Linker | Joiner);
            let has_linker = backwards().take_while(is_mark).any(|class| class == Linker);
            has_linker && backwards().find(|class| !is_mark(class)) == Some(Consonant)
        }
        (Joiner, Pictograph) => {
            let base = backwards().skip(1).find(|class| !matches!(class, Extend | Linker | NonJoiner));
            base == Some(Pictograph)
        }
        (Regional, Regional) => backwards().nth(1) != Some(Regional),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use unicode_segmentation::UnicodeSegmentation;

    use super::*;

    /// A character of each class, and both kinds of syllable.
    const SAMPLES: &str =
        "a\r\n\0\u{301}\u{94D}\u{200C}\u{200D}\u{903}\u{600}क🦀🇫\u{1100}\u{1161}\u{11A8}가각";

    fn agrees(text: &str) -> bool {
        graphemes(text).eq(text.grapheme_indices(true))
    }

    #[test]
    fn the_ends_of_every_run_have_the_references_class() {
        let ends = GRAPHEME_CLASSES.iter().flat_map(|run| [run.0.saturating_sub(1), run.0]);
        for c in ends.filter_map(char::from_u32) {
            for sample in SAMPLES.chars() {
                let text = format!("{sample}{c}{sample} क{c}क क\u{94D}{c}क 🦀{c}\u{200D}🦀");
                assert!(agrees(&text), "{text:?}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(5000))]
        #[test]
        fn the_rules_are_the_references(chars in prop::collection::vec(prop::sample::select(Vec::from_iter(SAMPLES.chars())), 0..40)) {
            prop_assert!(agrees(&String::from_iter(chars)));
        }
    }
}
