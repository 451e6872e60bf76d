//! Ids, offsets and decoded text in fast and portable mode against reference mode, on generated tokenizers.

#![no_main]

use tok_fuzz::{differential, noise, sow};

libfuzzer_sys::fuzz_target!(init: sow("differential", noise().take(200)), |data: &[u8]| {
    let _ = differential(&mut arbitrary::Unstructured::new(data));
});
