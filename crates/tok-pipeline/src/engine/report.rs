//! Which shortcuts a pipeline takes, and why it doesn't take the others, in words for people.

/// Why a shortcut doesn't apply.
pub(super) type Reason = &'static str;

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) taken: Vec<String>,
    pub(crate) missed: Vec<String>,
}

impl Report {
    /// Notes how planning one shortcut went.
    pub(super) fn note<T>(&mut self, shortcut: &str, outcome: Result<T, Reason>) -> Option<T> {
        match outcome {
            Ok(_) => self.taken.push(shortcut.into()),
            Err(reason) => self.missed.push(format!("{shortcut}: {reason}")),
        }
        outcome.ok()
    }
}
