//! Python's `json` writes `NaN`, `Infinity` and `-Infinity`, which JSON doesn't have.

use serde_json::value::RawValue;

const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Some JSON with an empty list in place of each of those words, so that a parser takes it.
///
/// Spaces fill each list, so that everything keeps its place: `{"a": NaN}` becomes `{"a": [ ]}`.
pub struct Masked<'a> {
    original: &'a str,
    pub text: String,
}

impl<'a> Masked<'a> {
    /// `None` if the JSON has no such word.
    pub fn new(original: &'a str) -> Option<Self> {
        let mut bytes = original.as_bytes().to_vec();
        let mut in_string = false;
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let is_here = |word: &&str| !in_string && bytes[at..].starts_with(word.as_bytes());
            if let Some(word) = WORDS.into_iter().find(is_here) {
                bytes[at..at + word.len()].fill(b' ');
                bytes[at] = b'[';
                bytes[at + word.len() - 1] = b']';
            }
            in_string ^= byte == b'"';
            at += if byte == b'\\' { 2 } else { 1 };
        }
        let text = String::from_utf8(bytes).ok().filter(|text| text != original)?;
        Some(Self { original, text })
    }

    /// A value that was parsed from [`text`](Self::text), as the original has it.
    pub fn restore(&self, value: &RawValue) -> &'a str {
        let start = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        &self.original[start..start + value.get().len()]
    }
}

/// The text of each item of a JSON list, which may hold those words.
pub fn items(json: &str) -> serde_json::Result<Vec<&str>> {
    match serde_json::from_str::<Vec<&RawValue>>(json) {
        Ok(items) => Ok(items.into_iter().map(RawValue::get).collect()),
        Err(error) => {
            let masked = Masked::new(json).ok_or(error)?;
            let items: Vec<&RawValue> = serde_json::from_str(&masked.text)?;
            Ok(items.into_iter().map(|item| masked.restore(item)).collect())
        }
    }
}
