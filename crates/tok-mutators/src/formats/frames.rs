//! Cuts a stream into records: lines, or the values of JSON that is spread over lines.

use std::io::{self, BufRead};

use crate::MAX_BYTES;

pub struct Frames<R> {
    input: R,
    /// The last record.
    pub bytes: Vec<u8>,
    /// The line on which it starts.
    pub line: u64,
    next_line: u64,
    /// Whether a lone CR ends a line. In a file with LFs it is text, which ParlAI writes raw.
    cr_ends_lines: bool,
    previous: u8,
    /// Whether an array around the records has been opened and not closed.
    pub in_array: bool,
}

impl<R: BufRead> Frames<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            bytes: Vec::new(),
            line: 1,
            next_line: 1,
            cr_ends_lines: false,
            previous: 0,
            in_array: false,
        }
    }

    /// Skips to the first record, and returns its first byte if it is JSON that isn't laid out a record a line.
    pub fn start(&mut self) -> io::Result<Option<u8>> {
        if self.input.fill_buf()?.starts_with("\u{FEFF}".as_bytes()) {
            self.input.consume(3);
        }
        let head = self.input.fill_buf()?;
        self.cr_ends_lines = head.contains(&b'\r') && !head.contains(&b'\n');
        while self.input.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
            let byte = self.input.fill_buf()?[0];
            count_line(byte, &mut self.previous, &mut self.next_line);
            self.input.consume(1);
        }
        Ok(match self.input.fill_buf()? {
            &[first @ b'[', ..] | &[first @ b'{', b'\n' | b'\r', ..] => Some(first),
            _ => None,
        })
    }

    fn check_length(&self) -> io::Result<()> {
        if self.bytes.len() <= MAX_BYTES {
            return Ok(());
        }
        let reason =
            format!("the record on line {} is longer than the limit of {} MiB", self.line, MAX_BYTES >> 20);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, reason))
    }

    /// Reads a line without its ending. Returns whether there was one.
    pub fn read_line(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        self.line = self.next_line;
        let other_end = if self.cr_ends_lines { b'\r' } else { b'\n' };
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                break;
            }
            let end = memchr::memchr2(b'\n', other_end, buffer);
            let (ending, length) = (end.map(|at| buffer[at]), end.unwrap_or(buffer.len()));
            self.bytes.extend_from_slice(&buffer[..length]);
            self.input.consume(length + usize::from(end.is_some()));
            self.check_length()?;
            if let Some(ending) = ending {
                self.previous = if self.bytes.is_empty() { self.previous } else { 0 };
                count_line(ending, &mut self.previous, &mut self.next_line);
                while self.bytes.pop_if(|byte| *byte == b'\r').is_some() {}
                return Ok(true);
            }
        }
        self.bytes.pop_if(|byte| *byte == b'\r');
        Ok(!self.bytes.is_empty())
    }

    /// Reads the next element of an array, or the next value outside one. Returns whether there was one.
    pub fn read_value(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!self.bytes.is_empty());
            }
            let end = buffer.iter().position(|&byte| {
                count_line(byte, &mut self.previous, &mut self.next_line);
                let outside = depth == 0 && !in_string;
                match byte {
                    // No string goes on past its line, which limits the harm of a missing quote.
                    b'\n' | b'\r' if in_string => in_string = false,
                    _ if escaped => escaped = false,
                    b'\\' if in_string => escaped = true,
                    b'"' => in_string = !in_string,
                    _ if in_string => {}
                    b'[' if outside && !self.in_array => {
                        self.in_array = true;
                        return !self.bytes.is_empty();
                    }
                    b']' | b',' | b' ' | b'\t' | b'\n' | b'\r' if outside => {
                        self.in_array &= byte != b']';
                        return !self.bytes.is_empty();
                    }
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' => depth = depth.saturating_sub(1),
                    _ => {}
                }
                if self.bytes.is_empty() {
                    self.line = self.next_line;
                }
                self.bytes.push(byte);
                depth == 0 && !in_string && matches!(byte, b'}' | b']')
            });
            let used = end.map_or(buffer.len(), |at| at + 1);
            self.input.consume(used);
            self.check_length()?;
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

fn count_line(byte: u8, previous: &mut u8, line: &mut u64) {
    *line += u64::from(byte == b'\r' || byte == b'\n' && *previous != b'\r');
    *previous = byte;
}
