//! Why a token is what it is.

use std::fmt;

use crate::words::Word;

/// The step of the algorithm that made a token. It prints as spaCy's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// Taken off the front.
    Prefix,
    /// Taken off the end.
    Suffix,
    /// Cut out of the middle.
    Infix,
    /// This part of an exception, counting from 1.
    Exception(usize),
    /// Kept whole by the `token_match` pattern.
    TokenMatch,
    /// Kept whole as a URL.
    Url,
    /// What the rules left.
    Token,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Prefix => "PREFIX",
            Self::Suffix => "SUFFIX",
            Self::Infix => "INFIX",
            Self::Exception(part) => return write!(f, "SPECIAL-{part}"),
            Self::TokenMatch => "TOKEN_MATCH",
            Self::Url => "URL_MATCH",
            Self::Token => "TOKEN",
        })
    }
}

/// A token and the reason for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation<'a> {
    /// The token.
    pub word: Word<'a>,
    /// spaCy's label for the step that made it, such as `PREFIX` or `SPECIAL-1`.
    pub step: String,
    /// The exception's text, or the affix rule: a built-in one's name or a file's pattern. Otherwise empty.
    pub rule: &'a str,
}
