//! Why a pattern is not read.

/// The error says why a pattern is not valid, or not supported.
pub(super) type Result<T> = std::result::Result<T, String>;

pub(super) fn unsupported<T>(what: &str) -> Result<T> {
    Err(format!("{what} is not supported, since it might match otherwise than in tokenizers"))
}
