//! tiktoken's rank files.

#![no_main]

use tok::formats::Format;
use tok_fuzz::{files, read_and_use, sow};

libfuzzer_sys::fuzz_target!(init: sow("ranks", files(Format::Ranks)), |data: &[u8]| read_and_use(data));
