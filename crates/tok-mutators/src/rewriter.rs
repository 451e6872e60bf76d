//! The trait through which `paraphrase` gets other words.

use crate::Error;

/// A line to rewrite.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draft {
    /// The line.
    pub text: String,
    /// The seed for any random choice about it.
    pub seed: u64,
}

/// What `paraphrase` rewrites with. See [`Registry::load_models_with`](crate::Registry::load_models_with).
pub trait Rewriter: Send + Sync {
    /// Changes each draft's text in place. One draft's result must not depend on the others.
    ///
    /// # Errors
    ///
    /// Whatever the rewriter fails with, which the pipeline passes on.
    fn rewrite(&self, drafts: &mut [Draft]) -> Result<(), Error>;

    /// How many drafts are worth gathering for one call.
    fn batch_size(&self) -> usize {
        1
    }
}
