//! With the `builtin` feature, takes OpenAI's ranks from tiktoken-rs and works out their merges,
//! so that loading one by name does neither.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "builtin")]
    builtin::write_all()?;
    Ok(())
}

#[cfg(feature = "builtin")]
#[path = "src/arrays.rs"]
#[allow(dead_code, reason = "only the writing half is needed here")]
mod arrays;

#[cfg(feature = "builtin")]
use tok_models::{Merge, Vocab};

#[cfg(feature = "builtin")]
mod builtin {
    use tok_models::{Bpe, Vocab};

    use crate::arrays;

    pub fn write_all() -> Result<(), Box<dyn std::error::Error>> {
        let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
        let encodings = [
            ("r50k_base", tiktoken_rs::r50k_base()?, 50_256),
            ("p50k_base", tiktoken_rs::p50k_base()?, 50_281),
            ("cl100k_base", tiktoken_rs::cl100k_base()?, 100_256),
            ("o200k_base", tiktoken_rs::o200k_base()?, 199_998),
        ];
        for (name, encoding, ranks) in encodings {
            let specials = encoding.special_tokens();
            let is_special = |token: &[u8]| specials.iter().any(|special| special.as_bytes() == token);
            let tokens =
                (0..ranks).map(|id| encoding.decode_bytes(&[id]).ok().filter(|token| !is_special(token)));
            let vocab = Vocab::with_holes(tokens)?;
            let [lengths, bytes] = arrays::write_vocab(&vocab);
            let merges = arrays::write_merges(Bpe::from_ranks(vocab, None)?.merges());
            for (part, data) in [("lengths", lengths), ("bytes", bytes), ("merges", merges)] {
                std::fs::write(out.join(format!("{name}.{part}")), data)?;
            }
        }
        Ok(())
    }
}
