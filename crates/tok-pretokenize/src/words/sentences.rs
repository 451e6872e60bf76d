//! The sentences of UAX #29, in linear time.

use std::ops::Range;
use std::sync::LazyLock;

use unicode_segmentation::UnicodeSegmentation;

use crate::class;

/// After a period, unicode-segmentation looks ahead anew from each space and each closing mark. A run of either counts
/// the same however long it is, so it is shown only this much of one.
const LONGEST_RUN: usize = 8;

/// The text with such runs shortened. For each place where that was done, also how many bytes are gone up to there.
fn shortened(text: &str) -> (String, Vec<(usize, usize)>) {
    static CLASSES: LazyLock<[Vec<(char, char)>; 3]> =
        LazyLock::new(|| [r"\p{sb=Sp}", r"\p{sb=Close}", r"[\p{sb=Extend}\p{sb=Format}]"].map(class::ranges));
    let (mut short, mut gaps) = (String::with_capacity(text.len()), Vec::<(usize, usize)>::new());
    let (mut run, mut length) = (None, 0);
    for (at, c) in text.char_indices() {
        let found =
            (!c.is_ascii_alphanumeric()).then(|| CLASSES.iter().position(|it| class::contains(it, c)));
        // Marks and format characters belong to whatever is before them.
        let kind = found.flatten().and_then(|class| if class == 2 { run } else { Some(class) });
        (run, length) = (kind, if kind.is_some() && kind == run { length + 1 } else { 1 });
        if length <= LONGEST_RUN {
            short.push(c);
        } else {
            gaps.pop_if(|last| last.0 == short.len());
            gaps.push((short.len(), at + c.len_utf8() - short.len()));
        }
    }
    (short, gaps)
}

/// Gives each sentence's range, without the whitespace around it. That may leave it empty.
pub(super) fn each(text: &str, plain: bool, mut emit: impl FnMut(Range<usize>)) {
    let (short, gaps) = if plain { (text.to_owned(), Vec::new()) } else { shortened(text) };
    let (mut gaps, mut gone, mut start) = (gaps.into_iter().peekable(), 0, 0);
    for end in short.split_sentence_bound_indices().map(|(at, sentence)| at + sentence.len()) {
        while let Some(gap) = gaps.next_if(|gap| gap.0 <= end) {
            gone = gap.1;
        }
        let sentence = &text[start..end + gone];
        emit(start + sentence.len() - sentence.trim_start().len()..start + sentence.trim_end().len());
        start += sentence.len();
    }
}
