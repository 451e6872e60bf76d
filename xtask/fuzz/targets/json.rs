//! tokenizer.json.

#![no_main]

use tok::formats::Format;
use tok_fuzz::{files, read_and_use, sow};

libfuzzer_sys::fuzz_target!(init: sow("json", files(Format::Json)), |data: &[u8]| read_and_use(data));
