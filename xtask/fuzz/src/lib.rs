//! What the targets share: generated tokenizers and texts, seeds made from them, and the checks.

pub mod generate;

use std::path::Path;

use arbitrary::Unstructured;
use tok::formats::{Format, LoadOptions};
use tok::{DecodeOptions, EncodeOptions, Mode, Tokenizer};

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

/// Holds fast and portable mode to reference mode on a generated tokenizer. Later texts meet warm caches.
pub fn differential(input: &mut Unstructured<'_>) -> arbitrary::Result<()> {
    let spec = generate::spec(input)?;
    let Ok(fast) = Tokenizer::new(spec.clone()) else { return Ok(()) };
    let [portable, reference] = [Mode::Portable, Mode::Reference].map(|mode| fast.with_mode(mode).unwrap());
    let shortcuts = [("fast", fast), ("portable", portable.with_cache_bytes(1 << 12))];

    for _ in 0..8 {
        let text = generate::text(input)?;
        let options = EncodeOptions::new().split_special_tokens(input.ratio(1, 4)?);
        let decoding = DecodeOptions::new().skip_special_tokens(input.arbitrary()?);
        let decode = |tokenizer: &Tokenizer, ids: &[u32]| {
            let mut text = String::new();
            tokenizer.decode_into(ids, &decoding, &mut text).ok().map(|()| text)
        };
        let full = |tokenizer: &Tokenizer| {
            let found = tokenizer.encode_full(&text, &options).ok()?;
            Some((found.ids().to_vec(), found.offsets().to_vec(), found.word_indices().to_vec()))
        };
        let expected = full(&reference);
        let expected_ids = expected.as_ref().map(|(ids, ..)| ids.clone());
        let mut any_ids = expected_ids.clone().unwrap_or_default();
        for _ in 0..input.int_in_range(0..=40)? {
            let id = input.int_in_range(0..=reference.vocab_size() as u32)?;
            any_ids.extend(reference.id_to_token(id).map(|_| id));
        }
        let expected_text = decode(&reference, &any_ids);

        for (mode, tokenizer) in &shortcuts {
            let case = || {
                format!("{mode} ({}) on {text:?}, {options:?}\n{}", tokenizer.fast_path(), show(tokenizer))
            };
            let mut ids = Vec::new();
            let ids = tokenizer.encode_into(&text, &options, &mut ids).ok().map(|()| ids);
            assert_eq!(ids, expected_ids, "ids: {}", case());
            assert_eq!(full(tokenizer), expected, "offsets: {}", case());
            assert_eq!(decode(tokenizer, &any_ids), expected_text, "decoding {any_ids:?}: {}", case());

            // These cut the text where the pipeline allows it.
            let Some(ids) = ids else { continue };
            assert_eq!(tokenizer.count(&text, &options).ok(), Some(ids.len()), "count: {}", case());
            let mut bare = Vec::new();
            tokenizer.encode_into(&text, &options.clone().add_special_tokens(false), &mut bare).unwrap();
            let mut appender = tokenizer.appender(&options);
            let parts = text.split_inclusive([' ', '-']).collect::<Vec<_>>();
            if parts.chunks(parts.len() / 4 + 1).all(|part| appender.push(&part.concat()).is_ok())
                && !text.is_empty()
            {
                assert_eq!(appender.ids(), bare, "appending: {}", case());
            }
        }
    }
    Ok(())
}

/// A tokenizer in full, for the report of a failure.
fn show(tokenizer: &Tokenizer) -> String {
    let tokens =
        tokenizer.spec().model.vocab().iter().map(|(id, token)| (id, String::from_utf8_lossy(token)));
    let is_byte = |id: u32, token: &str| token.starts_with("<0x") || id < 256 && tokenizer.vocab_size() > 256;
    format!(
        "{:?}\n{:?}",
        tokenizer.spec(),
        tokens.filter(|(id, token)| !is_byte(*id, token)).collect::<Vec<_>>()
    )
}
