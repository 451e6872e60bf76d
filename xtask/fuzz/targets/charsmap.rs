//! SentencePiece's charsmap, applied in both ways and each held to its plain twin.

#![no_main]

use arbitrary::Unstructured;
use tok::normalize::{Charsmap, Normalizer, SentencePieceOptions};
use tok_fuzz::{generate, noise, sow};

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    noise().take(40).map(|noise| generate::charsmap(&mut Unstructured::new(&noise)).unwrap())
}

libfuzzer_sys::fuzz_target!(init: sow("charsmap", seeds()), |data: &[u8]| {
    let Ok(charsmap) = Charsmap::new(data) else { return };
    let mut options = SentencePieceOptions::default();
    options.charsmap = Some(charsmap.clone());
    let text = generate::ATOMS.concat() + &String::from_utf8_lossy(&data[data.len().saturating_sub(40)..]);
    for normalizer in [Normalizer::charsmap(charsmap), Normalizer::sentencepiece(options)] {
        let found = normalizer.normalize_mapped(&text).ok();
        assert_eq!(found.as_ref().map(|found| &found.0), normalizer.plain().normalize(&text).ok().as_ref());
        let Some((normalized, map)) = found else { continue };
        for (at, c) in normalized.char_indices() {
            assert!(text.get(map.to_source(at..at + c.len_utf8())).is_some(), "byte {at} maps outside the text");
        }
    }
});
