//! `tok.train`.

use pyo3::prelude::*;
use tok::models::Error::VocabTooLarge;
use tok::train::{Choices, Config, Trained, Trainer};

use crate::convert::Threads;
use crate::error::{invalid, warn};
use crate::feed;
use crate::tokenizer::Tokenizer;
use crate::work::{self, Task};

/// Trains a tokenizer on an iterable of documents, or of lists of them. It is read once.
#[pyfunction]
#[pyo3(signature = (
    texts, *, model=None, extend=None, vocab_size=None, allow_smaller=false, merges=None, special_tokens=None,
    user_tokens=None, min_frequency=None, max_token_length=None, initial_alphabet="", character_coverage=None, byte_fallback=true,
    criterion=None, pattern=None, form=None, lowercase=false, strip_accents=false, sentencepiece=false,
    default_special_tokens=true, ties=None, end_of_word=None, separate_end_of_word=false, word_start=None,
    held_out=0.0, max_memory=None, threads=None,
))]
pub fn train(
    texts: &Bound<'_, PyAny>,
    model: Option<String>,
    extend: Option<Py<Tokenizer>>,
    vocab_size: Option<usize>,
    allow_smaller: bool,
    merges: Option<usize>,
    special_tokens: Option<Vec<String>>,
    user_tokens: Option<Vec<String>>,
    min_frequency: Option<u64>,
    max_token_length: Option<usize>,
    initial_alphabet: &str,
    character_coverage: Option<f64>,
    byte_fallback: bool,
    criterion: Option<String>,
    pattern: Option<String>,
    form: Option<String>,
    lowercase: bool,
    strip_accents: bool,
    sentencepiece: bool,
    default_special_tokens: bool,
    ties: Option<String>,
    end_of_word: Option<String>,
    separate_end_of_word: bool,
    word_start: Option<char>,
    held_out: f64,
    max_memory: Option<usize>,
    threads: Threads,
) -> PyResult<Tokenizer> {
    let mut choices = Choices::default();
    choices.model = model;
    choices.extend = extend.map(|base| base.get().0.clone());
    choices.vocab_size = vocab_size;
    choices.allow_smaller = allow_smaller;
    choices.merges = merges;
    choices.special_tokens = special_tokens.unwrap_or_default();
    choices.user_tokens = user_tokens.unwrap_or_default();
    choices.min_frequency = min_frequency;
    choices.max_token_length = max_token_length;
    choices.initial_alphabet = initial_alphabet.into();
    choices.character_coverage = character_coverage;
    choices.byte_fallback = Some(byte_fallback);
    choices.criterion = criterion;
    choices.pattern = pattern;
    choices.form = form;
    choices.lowercase = lowercase;
    choices.strip_accents = strip_accents;
    choices.sentencepiece = sentencepiece;
    choices.max_memory = max_memory;
    choices.no_default_special_tokens = !default_special_tokens;
    choices.ties = ties;
    choices.held_out = held_out;
    choices.end_of_word = end_of_word;
    choices.word_start = word_start;
    choices.separate_end_of_word = separate_end_of_word;
    let config = choices.config().map_err(invalid)?;
    // Programs pass one set of arguments for every model, so this is no error.
    choices.ignored().map_or(Ok(()), |ignored| warn(texts.py(), &ignored.to_string()))?;
    run(config, texts, threads)
}

fn run(config: Config, texts: &Bound<'_, PyAny>, threads: Threads) -> PyResult<Tokenizer> {
    let (py, pool) = (texts.py(), work::new_pool(threads)?);
    let trainer = pool.install(|| Trainer::new(config)).map_err(invalid)?;
    let trainer = feed::fold(&pool, texts, trainer, |trainer, texts, stop| {
        texts.iter().try_for_each(|text| trainer.feed(text, &mut |_| stop.flow()))
    })?;
    let explain = |error| match error {
        tok::Error::Model(VocabTooLarge { .. }) => invalid(format!("{error} (`allow_smaller` accepts that)")),
        error => invalid(error),
    };
    let mut task = Task::spawn(&pool, move |stop| trainer.finish(&mut |_| stop.flow()).map_err(explain));
    let Trained { tokenizer, sample, .. } = task.wait(py, || Ok(()))??;
    if sample.held_out {
        let (bytes, tokens, unknown) = (sample.bytes, sample.tokens, sample.unknown);
        let message =
            format!("{bytes} bytes of held-out text have {tokens} tokens, of which {unknown} are unknown");
        py.import("logging")?.call_method1("getLogger", ("tok",))?.call_method1("info", (message,))?;
    }
    Ok(Tokenizer(tokenizer))
}
