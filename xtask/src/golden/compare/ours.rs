//! Our side of a comparison: one tokenizer in each of its modes, which must all agree.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tok::{EncodeOptions, Mode, Tokenizer};

use super::reference::{Answer, Input, Outcome};
use super::{quote, same_tokens};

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
        let (fast, plain) = thread::scope(|scope| {
            let plain = scope.spawn(|| outcomes(&self.plain, inputs));
            (outcomes(&self.fast, inputs), plain.join())
        });
        let (fast, plain) = (fast?, plain.map_err(|_| anyhow!("the reference mode panicked"))??);
        for ((input, fast), plain) in inputs.iter().zip(&fast).zip(&plain) {
            same_outcome(input, fast, plain).context("the fast mode differs from the reference mode")?;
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
    match (ours, other) {
        (Outcome::Error(_), Outcome::Error(_)) => return Ok(()),
        (Outcome::Answer(a), Outcome::Answer(b)) => {
            same_tokens("ids", input, a, &a.ids, &b.ids)?;
            same_tokens("offsets", input, a, &a.offsets, &b.offsets)?;
            same_tokens("words", input, a, &a.words, &b.words)?;
        }
        _ => {}
    }
    ensure!(ours == other, "{}: {ours:?} against {other:?}", quote(input, 0));
    Ok(())
}
