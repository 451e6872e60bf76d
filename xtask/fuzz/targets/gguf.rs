//! The tokenizer in a GGUF file.

#![no_main]

#[path = "../../../crates/tok-formats/tests/gguf/samples.rs"]
mod samples;

use tok::formats::{LoadOptions, from_bytes};
use tok_fuzz::{read_and_use, sow, use_it};

libfuzzer_sys::fuzz_target!(init: sow("gguf", samples::all()), |data: &[u8]| {
    // A pattern would take the place of the file's own pre-tokenizer.
    match from_bytes(data, &LoadOptions::new()) {
        Ok(loaded) => use_it(&loaded.tokenizer),
        Err(_) => read_and_use(data),
    }
});
