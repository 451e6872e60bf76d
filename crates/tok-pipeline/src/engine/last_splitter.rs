//! Lets training run the last splitter itself, and so take the words a block at a time.

use tok_pretokenize::Splitter;

use super::Engine;

impl Engine {
    /// The last of the file's stages if that is a splitter, with the number of stages before it.
    pub(crate) fn last_splitter(&self) -> Option<(usize, &Splitter)> {
        let stages = self.general.as_ref().map_or(&self.plan.ahead, |general| &general.stages);
        let (last, before) = stages.split_last()?;
        Some((before.len(), last.splitter()?))
    }
}
