//! SentencePiece's `.model`.

#![no_main]

use tok::formats::Format;
use tok_fuzz::{files, read_and_use, sow};

libfuzzer_sys::fuzz_target!(init: sow("sentencepiece", files(Format::SentencePiece)), |data: &[u8]| read_and_use(data));
