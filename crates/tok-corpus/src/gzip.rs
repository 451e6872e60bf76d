//! A gzip file's members, one after another. Tapes, `dd` and some object stores pad them with zeros, which
//! gzip itself passes over.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

/// `None` once the last member has ended.
pub(crate) struct Members<R>(Option<GzDecoder<BufReader<R>>>);

impl<R: Read> Members<R> {
    pub(crate) fn new(packed: R) -> Self {
        Self(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, packed))))
    }
}

impl<R: Read> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            if let len @ 1.. = member.read(buffer)? {
                return Ok(len);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// Returns whether anything follows them.
fn skip_zeros(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = input.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => input.consume(zeros),
        }
    }
}
