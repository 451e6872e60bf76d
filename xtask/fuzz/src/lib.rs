//! What the targets share: generated tokenizers and texts, seeds made from them, and the checks.

mod differential;
pub mod generate;

use std::path::Path;

use arbitrary::Unstructured;
use tok::formats::{Format, LoadOptions};
use tok::{EncodeOptions, Tokenizer};

pub use self::differential::differential;

/// Writes a target's first inputs where cargo-fuzz looks for them.
pub fn sow(target: &str, seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&folder).unwrap();
    for (number, seed) in seeds.into_iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// Endless blocks of random bytes, the same on every run.
pub fn noise() -> impl Iterator<Item = Vec<u8>> {
    let word = |block, at: u64| xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes(), block).to_le_bytes();
    (0..).map(move |block| (0..128).flat_map(|at| word(block, at)).collect())
}

/// Those of 300 generated tokenizers that `format` can hold, as files.
pub fn files(format: Format) -> impl Iterator<Item = Vec<u8>> {
    let file = move |noise: Vec<u8>| {
        let tokenizer = Tokenizer::new(generate::spec(&mut Unstructured::new(&noise)).ok()?).ok()?;
        tok::formats::to_bytes(&tokenizer, format).ok()
    };
    noise().take(300).filter_map(file).take(60)
}

/// Reads a tokenizer file, and uses whatever is accepted.
pub fn read_and_use(bytes: &[u8]) {
    if let Ok(loaded) = tok::formats::from_bytes(bytes, &LoadOptions::new().pattern(r"\s?[a-z]+|(?s).")) {
        use_it(&loaded.tokenizer);
    }
}

/// Encodes, decodes and converts. Any of that may fail, but what works must survive being saved as `.tok`.
pub fn use_it(tokenizer: &Tokenizer) {
    let text = generate::ATOMS.concat();
    let ids = tokenizer.encode(&text).ok();
    if let Ok(encoding) = tokenizer.encode_full(&text, &EncodeOptions::new()) {
        assert!(encoding.offsets().iter().all(|range| text.get(range.clone()).is_some()), "bad offsets");
        let _ = tokenizer.decode(encoding.ids());
    }
    // Going through two million ids, nearly all holes, would only slow the search.
    if tokenizer.vocab_size() > 5000 {
        return;
    }
    let all = (0..tokenizer.vocab_size() as u32).filter(|&id| tokenizer.id_to_token(id).is_some());
    let _ = tokenizer.decode(&all.collect::<Vec<_>>());
    for format in [Format::Json, Format::SentencePiece, Format::Ranks] {
        let _ = tok::formats::to_bytes(tokenizer, format);
    }
    if let Ok(saved) = tok::formats::to_bytes(tokenizer, Format::Native) {
        let loaded = tok::formats::from_bytes(&saved, &LoadOptions::new()).expect("a saved .tok is refused");
        assert_eq!(loaded.tokenizer.encode(&text).ok(), ids, "a saved .tok gives other ids");
    }
}
