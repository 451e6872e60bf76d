//! Plugs in a stage that masks numbers, and traces the result back to the source.

use std::sync::Arc;

use tok_normalize::{Edits, Error, Normalize, Normalizer};

struct MaskNumbers;

impl Normalize for MaskNumbers {
    fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), Error> {
        let mut start = 0;
        for run in text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            if run[0].is_ascii_digit() {
                edits.replace(start..start + run.len(), "#")?;
            }
            start += run.len();
        }
        Ok(())
    }
}

fn main() -> Result<(), Error> {
    let normalizer =
        Normalizer::sequence([Normalizer::lowercase(), Normalizer::custom(Arc::new(MaskNumbers))]);
    let source = "Flight 714 to Sydney, gate 12";
    let (text, map) = normalizer.normalize_mapped(source)?;
    println!("{text}");
    for (position, mask) in text.match_indices('#') {
        println!("{mask} at {position} was {}", &source[map.to_source(position..position + 1)]);
    }
    Ok(())
}
