//! What can go wrong in this crate.

use std::ops::Range;

use crate::Encoding;

/// An error from building or running a normalizer, or from converting between encodings.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A regular expression didn't compile, or ran into its engine's limits on some text.
    #[error("the pattern `{pattern}` failed: {reason}")]
    Pattern {
        /// The regular expression.
        pattern: String,
        /// The engine's account of it.
        reason: String,
    },
    /// The bytes are not a precompiled charsmap.
    #[error("invalid charsmap: {0}")]
    Charsmap(String),
    /// A custom normalizer asked for an edit that can't be made.
    #[error(
        "a custom normalizer edited bytes {0:?}: edits must be in order, within the text and on character \
         boundaries"
    )]
    Edit(Range<usize>),
    /// A custom normalizer failed for a reason of its own.
    #[error("a custom normalizer failed: {0}")]
    Custom(Box<dyn std::error::Error + Send + Sync>),
    /// No encoding has this name.
    #[error("unknown encoding `{0}`; the encodings are {names}", names = Encoding::ALL.map(Encoding::name).join(", "))]
    UnknownEncoding(String),
    /// The encoding has no code for the character.
    #[error("{encoding} can't encode {character:?} (U+{:04X})", u32::from(*character))]
    Unencodable {
        /// The encoding.
        encoding: Encoding,
        /// The character that it lacks.
        character: char,
    },
    /// The bytes are not text in the encoding.
    #[error("invalid {encoding} at byte {position}")]
    Undecodable {
        /// The encoding.
        encoding: Encoding,
        /// Where the first faulty character starts, from 0.
        position: usize,
    },
}
