//! What a BPE with a list of merges is made from, besides its vocabulary.

/// A rule that replaces two adjacent tokens by a third.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The id of the first token.
    pub left: u32,
    /// The id of the second token.
    pub right: u32,
    /// The id of the token that they make.
    pub result: u32,
}

/// How a BPE with a list of merges spells a piece before merging.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BpeOptions {
    /// Start from bytes, and not from characters. The prefix, suffix and byte fallback then don't apply.
    pub bytes: bool,
    /// The token for a character that has none. Without it such a character is dropped.
    pub unknown: Option<u32>,
    /// A run of unknown characters is one token.
    pub fuse_unknown: bool,
    /// Spell a character that has no token with `<0x00>` to `<0xFF>`.
    pub byte_fallback: bool,
    /// Goes before every character but the first, such as `##`.
    pub continuing_prefix: String,
    /// Goes after the last character, such as `</w>`.
    pub end_of_word_suffix: String,
    /// The suffix is a symbol of its own, as in the original paper, and not part of the last character.
    pub separate_suffix: bool,
    /// A piece that is a token is that token, whatever merging would give (`ignore_merges`).
    pub whole_piece_first: bool,
}
