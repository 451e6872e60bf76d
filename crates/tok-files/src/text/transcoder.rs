//! A stream in another encoding, read as UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::DecoderResult;

use super::Kind;

/// What stands for bytes that can't be transcoded. UTF-8 never has it.
const INVALID: u8 = 0xFF;

/// Appends the UTF-8 for the next bytes of a stream. No bytes means that the stream has ended.
pub(super) type Step = Box<dyn FnMut(&[u8], &mut Vec<u8>) + Send>;

/// The step for an encoding. UTF-8 needs none.
pub(super) fn step(kind: Kind) -> Option<Step> {
    Some(match kind {
        Kind::Utf8 => return None,
        Kind::Latin1 => Box::new(|bytes, out| out.extend(encoding_rs::mem::decode_latin1(bytes).bytes())),
        Kind::Utf32 { big_endian } => utf32_step(big_endian),
        Kind::Web(encoding) => web_step(encoding),
    })
}

fn web_step(encoding: &'static encoding_rs::Encoding) -> Step {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    Box::new(move |mut bytes, out| {
        let last = bytes.is_empty();
        let mut buffer = [0; 4096];
        loop {
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut buffer, last);
            out.extend_from_slice(&buffer[..written]);
            bytes = &bytes[read..];
            match result {
                DecoderResult::InputEmpty => break,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => out.push(INVALID),
            }
        }
    })
}

fn utf32_step(big_endian: bool) -> Step {
    let value = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let mut pending = Vec::new();
    Box::new(move |bytes, out| {
        pending.extend_from_slice(bytes);
        let (units, rest) = pending.as_chunks();
        for &unit in units {
            match char::from_u32(value(unit)) {
                Some(c) => out.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                None => out.push(INVALID),
            }
        }
        if bytes.is_empty() && !rest.is_empty() {
            out.push(INVALID);
        }
        pending = rest.to_vec();
    })
}

pub(super) struct Transcoder<R> {
    input: BufReader<R>,
    step: Step,
    output: Cursor<Vec<u8>>,
    ended: bool,
}

impl<R: Read> Transcoder<R> {
    pub(super) fn new(input: R, step: Step) -> Self {
        Self { input: BufReader::new(input), step, output: Cursor::default(), ended: false }
    }
}

impl<R: Read> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.fill_buf()?.is_empty() && !self.ended {
            let bytes = self.input.fill_buf()?;
            let len = bytes.len();
            self.output.get_mut().clear();
            self.output.set_position(0);
            (self.step)(bytes, self.output.get_mut());
            self.input.consume(len);
            self.ended = len == 0;
        }
        self.output.read(buffer)
    }
}
