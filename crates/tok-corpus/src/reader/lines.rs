//! Finds where each block of lines ends.

use memchr::{memchr2, memrchr2};

use super::{Cut, Reader};
use crate::block::{BLOCK_BYTES, count_line_ends};
use crate::decode::{Stream, read_some};
use crate::{Block, Error};

impl Reader {
    /// The next whole lines. The stream is put back unless it has ended or failed.
    pub(super) fn read_lines(&mut self, mut stream: Stream) -> Result<Option<Block>, Error> {
        let mut bytes = std::mem::take(&mut self.partial);
        self.buffer.resize(BLOCK_BYTES, 0);
        let (name, limit) = (&self.input.name, self.input.options.max_line_bytes);
        let limit = if self.cut == Cut::Character { usize::MAX } else { limit };
        // What follows a line that was too long may hold whole lines.
        let mut last_end = memrchr2(b'\n', b'\r', &bytes);
        while last_end.is_none() {
            // Reading no more than the limit at once means that only the first line can exceed it.
            let buffer = &mut self.buffer[..BLOCK_BYTES.min(limit.max(1))];
            let mut fresh = read_some(&mut stream, buffer).map_err(|error| Error::io(name, error))?;
            if fresh.is_empty() {
                break;
            }
            let first_end = memchr2(b'\n', b'\r', fresh);
            let is_too_long = !self.in_long_line && bytes.len() + first_end.unwrap_or(fresh.len()) > limit;
            let line = self.line;
            if is_too_long || self.in_long_line {
                self.in_long_line = first_end.is_none();
                self.line += u64::from(first_end.is_some());
                self.after_cr = first_end.is_some_and(|end| fresh[end] == b'\r');
                fresh = first_end.map_or(&[], |end| &fresh[end + 1..]);
            }
            if is_too_long {
                self.partial = fresh.to_vec();
                self.stream = self.input.options.skips_bad_records.then_some(stream);
                return Err(Error::line_too_long(name, line, limit));
            }
            last_end = memrchr2(b'\n', b'\r', fresh).map(|end| bytes.len() + end);
            bytes.try_reserve(fresh.len()).map_err(|error| Error::io(name, error.into()))?;
            bytes.extend_from_slice(fresh);
            if last_end.is_none() && self.cut == Cut::Character && bytes.len() >= BLOCK_BYTES {
                // The last character may be unfinished, so it waits for the next block.
                let last = (bytes.len() - 4..bytes.len()).rfind(|&at| starts_character(bytes[at]));
                last_end = Some(last.unwrap_or(bytes.len()) - 1);
            }
        }
        if let Some(end) = last_end {
            (self.partial, self.stream) = (bytes.split_off(end + 1), Some(stream));
        }
        let start = usize::from(self.after_cr && bytes.first() == Some(&b'\n'));
        let first_line = self.line;
        self.line += count_line_ends(&bytes[start..]);
        self.after_cr = bytes.last() == Some(&b'\r');
        let column = std::mem::take(&mut self.column);
        if self.cut == Cut::Character && memrchr2(b'\n', b'\r', &bytes).is_none() {
            let characters = bytes.iter().filter(|&&byte| starts_character(byte)).count();
            self.column = [column[0] + bytes.len(), column[1] + characters];
        }
        Ok((!bytes.is_empty()).then(|| Block { start, column, ..self.block(bytes, first_line) }))
    }
}

fn starts_character(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}
