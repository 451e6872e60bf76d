//! A [`Reader`]'s blocks as one stream of checked text.

use std::io::{self, BufRead, Cursor, Read};

use crate::Reader;

pub(crate) struct TextReader {
    blocks: Reader,
    current: Cursor<String>,
}

impl TextReader {
    pub(crate) fn new(blocks: Reader) -> Self {
        Self { blocks, current: Cursor::default() }
    }
}

impl BufRead for TextReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.current.fill_buf()?.is_empty()
            && let Some(block) = self.blocks.next()
        {
            self.current = Cursor::new(block.and_then(|block| block.text()).map_err(io::Error::other)?);
        }
        self.current.fill_buf()
    }

    fn consume(&mut self, len: usize) {
        self.current.consume(len);
    }
}

impl Read for TextReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.current.read(buffer)
    }
}
