//! Where a reference panics, or its offsets, word indices or decoded text are wrong, and ours differ on purpose.
//!
//! The rule for offsets: a token covers every source character that went into it, and no other at its edges.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub enum Exception {
    // xtask/python/repairs.py puts these right in the reference's answer, which ours must then equal.
    /// tokenizers' Unigram gives each byte of a run of unknown characters the range of the whole run.
    FusedBytes,
    /// tokenizers' BPE spells a prefix or suffix in bytes too, and counts those bytes as text.
    AffixAsBytes,
    /// tokenizers' BPE doesn't count the characters that it drops for want of an unknown token.
    DroppedUnknown,
    /// tokenizers counts a piece as a word even when BPE drops all of it.
    EmptyWords,
    /// SentencePiece ends a token where the next starts, so it includes the text deleted in between.
    DeletedAtEdge,
    /// SentencePiece gives a character that becomes several tokens to the last, and nothing to the others.
    SharedCharacter,
    /// tokenizers' ByteLevel decoder takes the Latin letters of an added token for bytes.
    AddedTokenAsBytes,
    /// tokenizers' Strip decoder panics on a token that has nothing else.
    StripPanics,
    /// tokenizers panics on an added token with `lstrip` in the whitespace that an earlier one's `rstrip` took.
    /// The repair gives only the ids.
    TokenInStrippedSpace,

    // These move one end of a token, over the characters that `super::offsets` finds the cause in.
    /// Where a normalizer makes one thing of several characters, tokenizers keeps only one of them.
    MergedCharacters,
    /// tokenizers aligns by counting characters, which goes astray within a grapheme whose marks are
    /// reordered, or which is both expanded and composed.
    WithinGrapheme,
    /// When a charsmap deletes the first characters of a text, tokenizers shifts all that follow.
    LeadingDeletion,
    /// When a charsmap expands a character and deletes the next, tokenizers aligns with the deleted one.
    DeletionAfterExpansion,
    /// `trim_offsets` takes a character off a token for a space that was added, not found in the text.
    TrimmedAddedSpace,
    /// `trim_offsets` counts a blank token's spaces, and so stops short if a character among them was dropped.
    TrimmedByCount,
    /// `trim_offsets` moves an added space's token past the start of the next token.
    DecreasingStart,

    /// An added token that is normalized to nothing matches at every byte, and tokenizers panics inside a
    /// character. There is no answer to compare with, so only the recorded digest holds ours in place.
    EmptyAddedToken,
}

/// The exceptions that apply to one input, each with an example for a message.
pub type Excuses = BTreeMap<Exception, String>;
