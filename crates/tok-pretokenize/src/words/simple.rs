//! The tokenizers that fit in a few lines each. They may emit empty ranges, which the caller drops.

use std::ops::Range;

use super::python::Regex;
use crate::Error;

/// Runs of characters of one kind, without whitespace.
pub(super) fn runs<K: PartialEq>(text: &str, kind: impl Fn(char) -> K, mut emit: impl FnMut(Range<usize>)) {
    let (mut start, mut current) = (0, None);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let next = (!c.is_whitespace()).then(|| kind(c));
        if next != current {
            if current.is_some() {
                emit(start..at);
            }
            (start, current) = (at, next);
        }
    }
}

/// What lies between the runs of whitespace that hold two or more newlines.
pub(super) fn paragraphs(text: &str, mut emit: impl FnMut(Range<usize>)) {
    let (mut start, mut at) = (0, 0);
    while let Some(distance) = text[at..].find('\n') {
        let newline = at + distance;
        at = text.len() - text[newline..].trim_start().len();
        if text[newline + 1..at].contains('\n') {
            emit(start..text[..newline].trim_end().len());
            start = at;
        }
    }
    emit(start..text.len());
}

pub(super) fn gaps(text: &str, regex: &Regex, mut emit: impl FnMut(Range<usize>)) -> Result<(), Error> {
    let mut start = 0;
    regex.for_each_match(text, |gap| {
        emit(start..gap.start);
        start = gap.end;
    })?;
    emit(start..text.len());
    Ok(())
}
