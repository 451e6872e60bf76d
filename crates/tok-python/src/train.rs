//! `tok.train`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyString;
use tok::spec::{Form, Normalizer};
use tok::train::{Config, Criterion, Kind, Trainer, WordBoundary};

use crate::convert::{Text, Texts, Threads, choose, iterate};
use crate::error::invalid;
use crate::tokenizer::Tokenizer;
use crate::work::{self, Task};

/// About how many bytes are drawn from the iterator at a time.
const HANDFUL: usize = 4 << 20;

/// Trains a tokenizer on an iterable of documents, or of lists of them. It is read once.
#[pyfunction]
#[pyo3(signature = (
    texts, *, model=None, extend=None, vocab_size=None, allow_smaller=false, merges=None, special_tokens=None,
    min_frequency=None, max_token_length=None, initial_alphabet="", character_coverage=None, byte_fallback=true,
    criterion=None, pattern=None, form=None, lowercase=false, strip_accents=false, sentencepiece=false,
    max_memory=None, threads=None,
))]
pub fn train(
    texts: &Bound<'_, PyAny>,
    model: Option<&str>,
    extend: Option<Py<Tokenizer>>,
    vocab_size: Option<usize>,
    allow_smaller: bool,
    merges: Option<usize>,
    special_tokens: Option<Vec<String>>,
    min_frequency: Option<u64>,
    max_token_length: Option<usize>,
    initial_alphabet: &str,
    character_coverage: Option<f64>,
    byte_fallback: bool,
    criterion: Option<&str>,
    pattern: Option<String>,
    form: Option<&str>,
    lowercase: bool,
    strip_accents: bool,
    sentencepiece: bool,
    max_memory: Option<usize>,
    threads: Threads,
) -> PyResult<Tokenizer> {
    let mut config = Config::new(kind(model, extend, criterion)?);
    // Nothing is measured, so nothing is held out.
    (config.held_out, config.max_memory, config.pattern) = (0.0, max_memory, pattern);
    (config.byte_fallback, config.sentencepiece) = (byte_fallback, sentencepiece);
    config.normalizers = normalizers(form, lowercase, strip_accents)?;
    let options = &mut config.options;
    if let Some(more) = special_tokens {
        options.reserved.retain(|usual| !more.contains(usual));
        options.reserved.extend(more);
    }
    (options.vocab_size, options.allow_smaller, options.max_merges) = (vocab_size, allow_smaller, merges);
    (options.min_frequency, options.max_token_length) = (min_frequency, max_token_length);
    (options.initial_alphabet, options.coverage) = (initial_alphabet.chars().collect(), character_coverage);
    run(config, texts, threads)
}

fn kind(model: Option<&str>, extend: Option<Py<Tokenizer>>, criterion: Option<&str>) -> PyResult<Kind> {
    if criterion.is_some() && model != Some("wordpiece") {
        return Err(invalid("criterion is only for the model wordpiece"));
    }
    let criteria = [
        ("frequency", Criterion::Frequency),
        ("likelihood", Criterion::Likelihood),
        ("ratio", Criterion::Ratio),
    ];
    let kinds = [
        ("bpe", Kind::Bpe(WordBoundary::Suffix("</w>".into()))),
        ("byte-bpe", Kind::ByteBpe),
        ("wordpiece", Kind::WordPiece(choose("criterion", criterion.unwrap_or("frequency"), criteria)?)),
        ("unigram", Kind::Unigram),
        ("sentencepiece-bpe", Kind::SentencePieceBpe),
        ("wordlevel", Kind::WordLevel),
    ];
    match (model, extend) {
        (Some(_), Some(_)) => Err(invalid("give model or extend, and not both")),
        (None, Some(base)) => Ok(Kind::Extend(base.get().0.clone())),
        (model, None) => choose("model", model.unwrap_or("byte-bpe"), kinds),
    }
}

fn normalizers(form: Option<&str>, lowercase: bool, strip_accents: bool) -> PyResult<Vec<Normalizer>> {
    let forms = [("nfc", Form::Nfc), ("nfd", Form::Nfd), ("nfkc", Form::Nfkc), ("nfkd", Form::Nfkd)];
    let form = form.map(|form| choose("form", form, forms)).transpose()?;
    let accents = strip_accents.then_some([Normalizer::Form(Form::Nfd), Normalizer::StripMarks]);
    let rest = [form.map(Normalizer::Form), lowercase.then_some(Normalizer::Lowercase)];
    Ok(accents.into_iter().flatten().chain(rest.into_iter().flatten()).collect())
}

/// The iterator runs on the calling thread, and the trainer on a pool, in turns.
fn run(config: Config, texts: &Bound<'_, PyAny>, threads: Threads) -> PyResult<Tokenizer> {
    let (py, pool, mut items) = (texts.py(), work::new_pool(threads)?, iterate(texts)?);
    let mut trainer = pool.install(|| Trainer::new(config)).map_err(invalid)?;
    let mut goes_on = true;
    while goes_on {
        let (mut handful, mut bytes) = (Vec::<Text>::new(), 0);
        while goes_on && bytes < HANDFUL {
            py.check_signals()?;
            let first = handful.len();
            match items.next().transpose()? {
                Some(item) if item.is_instance_of::<PyString>() => handful.push(item.extract()?),
                Some(item) => handful.extend(item.extract::<Texts>()?.texts),
                None => goes_on = false,
            }
            bytes += handful[first..].iter().map(|text| size_of::<Text>() + text.len()).sum::<usize>();
        }
        let handful = Arc::new(handful);
        let lent = handful.clone();
        let mut task = Task::spawn(&pool, move |stop| {
            lent.iter().try_for_each(|text| trainer.feed(text, &mut |_| stop.flow())).map_err(invalid)?;
            Ok(trainer)
        });
        trainer = task.wait(py, || Ok(()))??;
    }
    let mut task = Task::spawn(&pool, move |stop| trainer.finish(&mut |_| stop.flow()).map_err(invalid));
    Ok(Tokenizer(task.wait(py, || Ok(()))??.tokenizer))
}
