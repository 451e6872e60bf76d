//! What a normalizer reports about itself, so that a tokenizer can tell which shortcuts are safe around it.

/// What a normalizer promises. A wrong promise gives wrong ids, and the default promises nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// How much of the text it reads to rewrite one character.
    pub scope: Scope,
    /// It puts a space on both sides of each of U+4E00 to U+9FFF, as BERT's does.
    pub pads_ideographs: bool,
}

impl Properties {
    /// Promises a scope, and nothing else.
    pub fn new(scope: Scope) -> Self {
        Self { scope, pads_ideographs: false }
    }
}

/// How much of the text a normalizer reads to rewrite one character.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The character alone, as for lower case. It may also put neighbouring combining marks in order, as NFD does.
    Char,
    /// The character and the marks that combine with it, as for NFC. Nothing combines with ASCII whitespace.
    Combining,
    /// Its grapheme, as for a charsmap. ASCII whitespace is rewritten alike whatever follows it in its grapheme.
    Grapheme,
    /// It changes the occurrences of this string, all alike, and nothing else.
    Literal(String),
    /// It may add or drop something at the text's two ends, and shorten or mark runs of whitespace. It changes nothing
    /// else.
    Spacing,
    /// As `Spacing`, and it rewrites each word between spaces on its own, as SentencePiece's charsmap does.
    Word,
    /// Any amount.
    #[default]
    Text,
}
