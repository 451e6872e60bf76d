//! Splits where the script changes, as tokenizers' `UnicodeScripts` does, with its Unicode 9 data.

use std::ops::Range;
use std::sync::LazyLock;

use unicode_script::{Script, UnicodeScript};

use crate::class;

static UNICODE_9: LazyLock<Vec<(char, char)>> =
    LazyLock::new(|| class::ranges(r"[\p{Age=9.0}--\p{Cn}--\p{Co}]"));

/// The script of `c`, or `None` for a character that goes with whatever precedes it.
fn script(c: char) -> Option<Script> {
    Some(match c {
        _ if c == ' ' || !class::contains(&UNICODE_9, c) => return None,
        // Japanese is one script here, its long-vowel sign included.
        '\u{30FC}' => Script::Han,
        // These have changed script since Unicode 9.
        '\u{589}' | '\u{61C}' => Script::Common,
        '\u{953}' | '\u{954}' => Script::Devanagari,
        _ => match c.script() {
            Script::Hiragana | Script::Katakana => Script::Han,
            script => script,
        },
    })
}

/// Text before the first character that has a script is dropped, as in the reference.
pub(crate) fn split(text: &str, out: &mut Vec<Range<usize>>) {
    let mut open: Option<(usize, Script)> = None;
    for (at, script) in text.char_indices().filter_map(|(at, c)| Some((at, script(c)?))) {
        if open.is_none_or(|(_, current)| current != script) {
            out.extend(open.replace((at, script)).map(|(start, _)| start..at));
        }
    }
    out.extend(open.map(|(start, _)| start..text.len()));
}
