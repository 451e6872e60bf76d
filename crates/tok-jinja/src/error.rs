//! Why a template can't be compiled or rendered.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a template can't be compiled or rendered: the reason, and the template's line once that is known.
/// It is boxed so that results stay small.
#[derive(Debug)]
pub struct Error(Box<(String, Option<usize>)>);

#[cold]
pub fn fail<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::new(reason))
}

impl Error {
    #[cold]
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self(Box::new((reason.into(), None)))
    }

    /// The innermost line is the one that is kept.
    pub(crate) fn at(mut self, line: usize) -> Self {
        self.0.1.get_or_insert(line);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            (reason, Some(line)) => write!(f, "line {line}: {reason}"),
            (reason, None) => f.write_str(reason),
        }
    }
}

impl std::error::Error for Error {}
