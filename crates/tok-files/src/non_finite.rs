//! Python's `json` writes `NaN`, `Infinity` and `-Infinity`, which JSON doesn't have.

const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// The JSON with an empty list in place of each `NaN`, `Infinity` and `-Infinity`, or `None` if it has none.
///
/// Spaces fill each list, so that everything keeps its place, and a value can be looked up in the original.
///
/// ```
/// assert_eq!(tok_files::mask_non_finite(r#"{"NaN": NaN}"#).unwrap(), r#"{"NaN": [ ]}"#);
/// ```
pub fn mask_non_finite(json: &str) -> Option<String> {
    replace(json, ["[ ]", "[      ]", "[       ]"])
}

/// The JSON with `null` in place of each `NaN`, `Infinity` and `-Infinity`, or `None` if it has none.
pub fn nullify_non_finite(json: &str) -> Option<String> {
    replace(json, ["null"; 3])
}

/// Replaces each of [`WORDS`] that stands outside a string.
fn replace(json: &str, replacements: [&str; 3]) -> Option<String> {
    let bytes = json.as_bytes();
    let mut replaced = String::new();
    let mut copied = 0;
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at] == b'"' {
            at = end_of_string(bytes, at + 1);
        } else if let Some(word) = WORDS.iter().position(|word| bytes[at..].starts_with(word.as_bytes())) {
            replaced.reserve(json.len() - copied);
            replaced.extend([&json[copied..at], replacements[word]]);
            at += WORDS[word].len();
            copied = at;
        } else {
            at += 1;
        }
    }
    (copied > 0).then(|| replaced + &json[copied..])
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
