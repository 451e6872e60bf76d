//! A tokenizer made of a user's own normalizer, splitter and model, one trait each.
//! Offsets, the word cache and added tokens come from the pipeline.

use std::ops::Range;
use std::sync::Arc;

use tok::models::{Model, Scratch, Token, Vocab};
use tok::normalize::{Edits, Normalize};
use tok::pretokenize::Split;
use tok::spec::{self, Custom, Spec};
use tok::{EncodeOptions, Tokenizer};

/// Reads RNA as DNA, and ignores the gaps of an alignment.
struct AsDna;

impl Normalize for AsDna {
    fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), tok::normalize::Error> {
        text.match_indices(['U', '-'])
            .try_for_each(|(at, found)| edits.replace(at..at + 1, if found == "U" { "T" } else { "" }))
    }
}

/// Cuts after every third base.
#[derive(Debug)]
struct Codons;

impl Split for Codons {
    fn split(&self, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), tok::pretokenize::Error> {
        out.extend((0..text.len()).step_by(3).map(|start| start..text.len().min(start + 3)));
        Ok(())
    }
}

/// Tells the start codon and the stop codons from the rest.
#[derive(Debug)]
struct Signals(Vocab);

impl Model for Signals {
    fn vocab(&self) -> &Vocab {
        &self.0
    }

    fn tokenize(
        &self,
        codon: &str,
        _: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), tok::models::Error> {
        let id = match codon {
            "ATG" => 0,
            "TAA" | "TAG" | "TGA" => 1,
            _ => 2,
        };
        tokens.push(Token { id, start: 0, end: codon.len() });
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = Signals(Vocab::from_tokens(["start", "stop", "other"])?);
    let mut spec = Spec::new(spec::Model::Custom(Custom(Arc::new(model))));
    spec.normalizers.push(spec::Normalizer::Custom(Custom(Arc::new(AsDna))));
    spec.splitters.push(spec::Splitter::Custom(Custom(Arc::new(Codons))));
    let tokenizer = Tokenizer::new(spec)?;

    let encoding = tokenizer.encode_full("AUGG--CCUAA", &EncodeOptions::new())?;
    println!("{} at {:?}", tokenizer.decode(encoding.ids())?, encoding.offsets());
    assert_eq!(encoding.ids(), [0, 2, 1]);
    assert_eq!(encoding.offsets(), [0..3, 3..8, 8..11]);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
