//! Holds a pattern's classes to Unicode 16, whichever regex-syntax is in the build.
//!
//! The references have Unicode 16, so a letter that came later is no letter to them, and that decides ids. With a newer
//! regex-syntax, `\p{L}` is therefore rewritten as `[\p{L}&&\p{Age=16.0}]`.
//!
//! tok-normalize and tok-pretokenize have the same file, since no layer depends on another.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, HirKind};

/// It stands for all the characters that are not assigned.
const UNASSIGNED: char = '\u{E0080}';

/// Each character whose category has changed since Unicode 16, with one that is still as it was.
const CHANGED: [(char, char); 1] = [('ʕ', 'ʖ')];

/// Whether regex-syntax has the tables of a later Unicode.
pub(crate) static TABLES_ARE_NEWER: LazyLock<bool> =
    LazyLock::new(|| regex_syntax::parse(r"\p{Age=17.0}").is_ok());

/// A pattern that matches in this build what `pattern` matches with the tables of Unicode 16.
pub(crate) fn hold(pattern: &str) -> String {
    if *TABLES_ARE_NEWER { hold_to(pattern, "16.0") } else { pattern.to_owned() }
}

fn hold_to(pattern: &str, age: &str) -> String {
    let mut held = String::new();
    let mut rest = pattern;
    while let Some(start) = rest.find('\\') {
        held += &rest[..start];
        let (escape, after) = rest[start..].split_at(escape_length(&rest[start..]));
        held += class_at_age(escape, age).as_deref().unwrap_or(escape);
        rest = after;
    }
    held + rest
}

/// The bytes of the escape that `text` starts with, such as `\w`, `\pL` or `\p{Han}`.
fn escape_length(text: &str) -> usize {
    let chars = match text.as_bytes() {
        [_, b'p' | b'P', b'{', ..] => return text.find('}').map_or(text.len(), |end| end + 1),
        [_, b'p' | b'P', ..] => 3,
        _ => 2,
    };
    text.chars().take(chars).map(char::len_utf8).sum()
}

/// The escape with the members that it had at that age, if it is a class that grows with Unicode.
fn class_at_age(escape: &str, age: &str) -> Option<String> {
    escape.strip_prefix('\\')?.strip_prefix(['p', 'P', 'w', 'W', 'd', 'D'])?;
    let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(escape).ok()?.into_kind() else {
        return None;
    };
    let has = |c: char| class.iter().any(|range| (range.start()..=range.end()).contains(&c));
    let changed = String::from_iter(CHANGED.map(|(c, _)| c));
    let mut members = format!(r"[{escape}&&\p{{Age={age}}}&&[^{changed}]]");
    members.extend(CHANGED.iter().filter(|&&(_, like)| has(like)).map(|&(c, _)| c));
    if has(UNASSIGNED) {
        members += &format!(r"\P{{Age={age}}}");
    }
    Some(format!("[{members}]"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// U+1C89 is a capital letter since Unicode 16, and U+10D40 a digit.
    #[test]
    fn later_characters_are_unassigned() {
        let matches = |pattern: &str, text: &str| {
            fancy_regex::Regex::new(&hold_to(pattern, "15.0")).unwrap().is_match(text).unwrap()
        };
        for class in [r"\p{L}", r"\pL", r"[\s\p{Lu}]", r"\w", r"[^\W]", r"(?<=\A)\p{Alphabetic}"] {
            assert!(matches(class, "Я") && !matches(class, "\u{1C89}"), "{class}");
        }
        for class in [r"\P{L}", r"[^\s\p{L}\p{N}]", r"\W", r"\p{Cn}"] {
            assert!(!matches(class, "Я") && matches(class, "\u{1C89}"), "{class}");
        }
        assert!(matches(r"\d", "٣") && !matches(r"\d", "\u{10D40}"));
        assert!(matches(r"\p{Ll}", "ʕ") && !matches(r"\p{Lo}", "ʕ"));
        assert!(matches(r"\\w", r"\w"));
    }
}
