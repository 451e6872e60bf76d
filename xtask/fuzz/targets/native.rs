//! `.tok` files. The input is the body, and gets a true length and checksum so that it reaches the reader.

#![no_main]

use tok::formats::Format;
use tok_fuzz::{files, read_and_use, sow};

fn with_header(body: &[u8]) -> Vec<u8> {
    let (len, checksum) = (body.len() as u64, xxhash_rust::xxh3::xxh3_64(body));
    [b"\x89TOK\r\n\x1a\n\x01\0\0\0", &len.to_le_bytes()[..], &checksum.to_le_bytes(), body].concat()
}

fn body(file: Vec<u8>) -> Vec<u8> {
    let body = file[with_header(&[]).len()..].to_vec();
    assert!(with_header(&body) == file, "the header has changed");
    body
}

libfuzzer_sys::fuzz_target!(init: sow("native", files(Format::Native).map(body)), |data: &[u8]| {
    read_and_use(&with_header(data));
});
