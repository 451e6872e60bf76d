//! Character classes. They come from the regex engine's own tables, so that our own code and regexes agree.

use std::sync::LazyLock;

use regex_syntax::hir::{self, HirKind};

use crate::unicode16;

/// The sorted inclusive ranges of a regex class written in this crate.
pub(crate) fn ranges(set: &str) -> Vec<(char, char)> {
    match regex_syntax::parse(&unicode16::hold(set)).map(hir::Hir::into_kind) {
        Ok(HirKind::Class(hir::Class::Unicode(class))) => {
            class.iter().map(|r| (r.start(), r.end())).collect()
        }
        _ => unreachable!("`{set}` is a Unicode class"),
    }
}

pub(crate) fn contains(ranges: &[(char, char)], c: char) -> bool {
    ranges.get(ranges.partition_point(|range| range.1 < c)).is_some_and(|range| range.0 <= c)
}

/// Whether `c` matches the regex `\w`: a letter, digit, mark or connector such as `_`, in Unicode 16.
pub fn is_word_char(c: char) -> bool {
    static WORD: LazyLock<Vec<(char, char)>> = LazyLock::new(|| ranges(r"\w"));
    regex_syntax::is_word_character(c)
        && (c.is_ascii() || !*unicode16::TABLES_ARE_NEWER || contains(&WORD, c))
}
