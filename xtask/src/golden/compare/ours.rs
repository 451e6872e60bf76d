//! Our side of a comparison: one tokenizer in each of its modes, which must all agree.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tok::spec::{Model, Splitter};
use tok::{EncodeOptions, Mode, Tokenizer};

use super::quote::{quote, same_tokens};
use super::reference::{Answer, Input, Outcome};

pub struct Ours {
    fast: Tokenizer,
    portable: Tokenizer,
    plain: Tokenizer,
}

impl Ours {
    pub fn load(path: &Path) -> Result<Self> {
        let fast = tok::load(path)?;
        Ok(Self { portable: fast.with_mode(Mode::Portable)?, plain: fast.with_mode(Mode::Reference)?, fast })
    }

    /// The outcome for each input. Fails if it depends on the mode, or on whether offsets are asked for.
    pub fn outcomes(&self, inputs: &[Input]) -> Result<Vec<Outcome>> {
        let chosen: Vec<usize> = (0..inputs.len()).filter(|&i| self.suits_plain(i, &inputs[i])).collect();
        let for_plain: Vec<Input> = chosen.iter().map(|&i| inputs[i].clone()).collect();
        let (fast, plain) = thread::scope(|scope| {
            let plain = scope.spawn(|| outcomes(&self.plain, &for_plain));
            (outcomes(&self.fast, inputs), plain.join())
        });
        let (fast, plain) = (fast?, plain.map_err(|_| anyhow!("the reference mode panicked"))??);
        for (i, plain) in chosen.into_iter().zip(&plain) {
            same_outcome(&inputs[i], &fast[i], plain)
                .context("the fast mode differs from the reference mode")?;
        }
        for (input, fast) in inputs.iter().zip(&fast) {
            if let (Outcome::Answer(full), None) = (fast, &input.pair) {
                for (mode, tokenizer) in [("fast", &self.fast), ("portable", &self.portable)] {
                    let mut ids = Vec::new();
                    tokenizer.encode_into(&input.text, &options(input), &mut ids)?;
                    same_tokens("ids", input, full, &ids, &full.ids)
                        .with_context(|| format!("the {mode} mode differs when it gives ids alone"))?;
                }
            }
        }
        Ok(fast)
    }

    /// Textbook BPE is quadratic in the length of a piece, and with no splitter the whole text is one. The
    /// reference mode then gets only the short texts and every 64th document.
    fn suits_plain(&self, index: usize, input: &Input) -> bool {
        let spec = self.fast.spec();
        let is_bpe = matches!(spec.model, Model::Bpe { .. } | Model::SentencePieceBpe(_));
        let splits =
            spec.splitters.iter().any(|stage| !matches!(stage, Splitter::Metaspace { split: false, .. }));
        let limit = if index.is_multiple_of(64) { 8000 } else { 1000 };
        !is_bpe || splits || input.text.len() <= limit
    }
}

fn options(input: &Input) -> EncodeOptions {
    EncodeOptions::new().add_special_tokens(input.template)
}

pub fn outcomes(tokenizer: &Tokenizer, inputs: &[Input]) -> Result<Vec<Outcome>> {
    let outcome = |input| match catch_unwind(AssertUnwindSafe(|| answer(tokenizer, input))) {
        Ok(result) => Ok(result.map_or_else(|error| Outcome::Error(error.to_string()), Outcome::Answer)),
        Err(_) => bail!("we panic on {}", quote(input, 0)),
    };
    inputs.iter().map(outcome).collect()
}

pub fn answer(tokenizer: &Tokenizer, input: &Input) -> Result<Answer> {
    let encoding = match &input.pair {
        Some(pair) => tokenizer.encode_pair(&input.text, pair, &options(input))?,
        None => tokenizer.encode_full(&input.text, &options(input))?,
    };
    Ok(Answer {
        ids: encoding.ids().to_vec(),
        text: Some(tokenizer.decode(encoding.ids())?),
        offsets: encoding.offsets().iter().map(|range| (range.start, range.end)).collect(),
        type_ids: encoding.type_ids(),
        words: encoding.word_indices(),
        special: encoding.special_tokens_mask(),
        sequences: encoding.text_indices().into_iter().map(Option::unwrap_or_default).collect(),
    })
}

fn same_outcome(input: &Input, ours: &Outcome, other: &Outcome) -> Result<()> {
    if let (Outcome::Answer(a), Outcome::Answer(b)) = (ours, other) {
        same_tokens("ids", input, a, &a.ids, &b.ids)?;
        same_tokens("offsets", input, a, &a.offsets, &b.offsets)?;
        same_tokens("words", input, a, &a.words, &b.words)?;
    }
    ensure!(ours == other, "{}: {ours:?} against {other:?}", quote(input, 0));
    Ok(())
}
