//! Documents that a program hands over, in place of a file.

use std::io;

use crate::Block;
use crate::block::{BLOCK_BYTES, Row};

/// An iterator of documents, whatever their type.
pub(crate) trait Given: Send {
    /// Adds the next rows to an empty block. At the end there are none.
    fn fill(&mut self, block: &mut Block) -> io::Result<()>;
}

impl<I: Iterator<Item = io::Result<Option<T>>> + Send, T: AsRef<str>> Given for I {
    fn fill(&mut self, block: &mut Block) -> io::Result<()> {
        while block.size() < BLOCK_BYTES
            && let Some(document) = self.next()
        {
            let row = match document?.as_ref().map(T::as_ref) {
                None => Row::Bad("the document is null".to_owned()),
                Some(text) if text.len() > block.input.options.max_line_bytes => Row::TooLong,
                Some(text) => block.store(text.as_bytes())?,
            };
            block.rows.push((block.first_line + block.rows.len() as u64, row));
        }
        Ok(())
    }
}
