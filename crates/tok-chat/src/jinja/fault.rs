//! Why a template can't be compiled or rendered.

use std::fmt;

pub type Result<T> = std::result::Result<T, Fault>;

/// The reason, and the template's line once that is known. It is boxed so that results stay small.
#[derive(Debug)]
pub struct Fault(Box<(String, Option<usize>)>);

#[cold]
pub fn fail<T>(reason: impl Into<String>) -> Result<T> {
    Err(Fault::new(reason))
}

impl Fault {
    #[cold]
    pub fn new(reason: impl Into<String>) -> Self {
        Self(Box::new((reason.into(), None)))
    }

    /// The innermost line is the one that is kept.
    pub fn at(mut self, line: usize) -> Self {
        self.0.1.get_or_insert(line);
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            (reason, Some(line)) => write!(f, "line {line}: {reason}"),
            (reason, None) => f.write_str(reason),
        }
    }
}
