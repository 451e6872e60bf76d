//! Counting how a corpus uses a vocabulary.

use anyhow::{Context, Result};
use tok::Tokenizer;
use tok::vocab::Usage;
use tok_corpus::Block;

use crate::input::InputArgs;
use crate::tokenizer::unbatched;

pub(super) fn count(tokenizer: &Tokenizer, input: &InputArgs) -> Result<Usage> {
    let mut usage = Usage::new(tokenizer);
    each_batch(input, |_, texts| usage.add(texts)).map(|()| usage)
}

/// Gives `take` the documents in order, a few at a time, with the index of their input.
pub fn each_batch(
    input: &InputArgs,
    mut take: impl FnMut(usize, &[String]) -> Result<(), tok::Error>,
) -> Result<()> {
    let read = |block: &Block| {
        let texts: Result<Vec<_>> =
            block.documents().map(|document| Ok(document?.text.into_owned())).collect();
        Ok((texts?, block.name().to_owned()))
    };
    input.map_blocks(true, read, |file, (texts, name)| take(file, &texts).map_err(unbatched).context(name))
}
