//! Blocks as one stream of checked text.

use std::io::{self, BufRead, Cursor, Read};

use crate::{Block, Error};

pub(crate) struct TextReader<B> {
    blocks: B,
    current: Cursor<String>,
}

impl<B> TextReader<B> {
    pub(crate) fn new(blocks: B) -> Self {
        Self { blocks, current: Cursor::default() }
    }
}

impl<B: Iterator<Item = Result<Block, Error>>> BufRead for TextReader<B> {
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

impl<B: Iterator<Item = Result<Block, Error>>> Read for TextReader<B> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.current.read(buffer)
    }
}
