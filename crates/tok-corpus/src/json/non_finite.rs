//! Python's `json` writes `NaN`, `Infinity` and `-Infinity`, which JSON doesn't have.

const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

pub(super) fn is_non_finite(value: &str) -> bool {
    WORDS.contains(&value)
}

/// The record with an empty list in place of each of those words, or `None` if it has none.
///
/// Spaces fill each list, so that everything keeps its place: `{"a": NaN}` becomes `{"a": [ ]}`.
pub(crate) fn masked(record: &str) -> Option<String> {
    let bytes = record.as_bytes();
    let mut masked: Option<Vec<u8>> = None;
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] == b'"' {
            at = end_of_string(bytes, at + 1);
        } else if let Some(word) = WORDS.iter().find(|word| bytes[at..].starts_with(word.as_bytes())) {
            let list = &mut masked.get_or_insert_with(|| bytes.to_vec())[at..at + word.len()];
            list.fill(b' ');
            list[0] = b'[';
            list[word.len() - 1] = b']';
            at += word.len();
        } else {
            at += 1;
        }
    }
    String::from_utf8(masked?).ok()
}

/// The place after the quote that closes the string whose content starts at `at`.
fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}
