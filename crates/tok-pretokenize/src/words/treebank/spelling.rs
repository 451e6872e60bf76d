//! What the tokenizer, its plain twin and the detokenizer must all spell alike.

pub(super) const BRACKET_NAMES: [(&str, &str); 6] =
    [("(", "-LRB-"), (")", "-RRB-"), ("[", "-LSB-"), ("]", "-RSB-"), ("{", "-LCB-"), ("}", "-RCB-")];

/// Words that are written as one and count as two.
pub(super) const CONTRACTIONS: [(&str, &str); 10] = [
    ("can", "not"),
    ("d", "'ye"),
    ("gim", "me"),
    ("gon", "na"),
    ("got", "ta"),
    ("lem", "me"),
    ("more", "'n"),
    ("wan", "na"),
    ("'t", "is"),
    ("'t", "was"),
];

/// The length of the ellipsis that `text` starts with.
pub(super) fn periods(text: &str, improved: bool) -> Option<usize> {
    if improved {
        Some(text.len() - text.trim_start_matches('.').len()).filter(|&len| len > 1)
    } else {
        text.starts_with("...").then_some(3)
    }
}

/// Whether `c` may follow the sentence's last period.
pub(super) fn is_closer(c: char, improved: bool) -> bool {
    matches!(c, ']' | ')' | '}' | '>' | '"' | '\'') || improved && matches!(c, '»' | '”' | '’' | ' ')
}
