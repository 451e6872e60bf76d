//! Training a whole tokenizer: count the words of some texts, learn a model, and put the usual stages around it.
//!
//! ```
//! use tok_pipeline::train::{self, Config, Kind};
//!
//! let mut config = Config::new(Kind::ByteBpe);
//! config.options.vocab_size = Some(260);
//! let trained = train::train(config, ["low lower lowest"], &mut train::unwatched)?;
//! assert_eq!(trained.tokenizer.encode("low low")?.len(), 2);
//! # Ok::<(), tok_pipeline::Error>(())
//! ```
//!
//! The work runs on rayon's current thread pool, and the result is the same at any thread count.

#![warn(clippy::missing_errors_doc)]

mod choices;
mod config;
mod copies;
mod count;
mod extend;
mod memory;
mod recipe;
mod total;
mod words;

pub use tok_models::train::{Criterion, Dropped, Monitor, Options, Phase, Progress, Ties, unwatched};

pub use self::choices::Choices;
pub use self::config::{Config, Kind, WordBoundary};
use self::copies::Sections;
use self::count::Counter;
use self::words::Words;
use crate::engine::Cut;
use crate::sections::Section;
use crate::{EncodeOptions, Error, Tokenizer};

/// A long text is counted, and held out, in sections of about this many bytes.
const SECTION: usize = 4 << 10;
/// Nothing is held out until the corpus has this many bytes. Nor is a longer section, or more than [`MAX_SAMPLE`].
const SMALL: usize = 64 << 10;
const MAX_SAMPLE: usize = 1 << 20;

/// Trains on `texts`, each of which is a document.
///
/// # Errors
///
/// Those of [`Trainer`]'s methods.
pub fn train<S: AsRef<str>>(
    config: Config,
    texts: impl IntoIterator<Item = S>,
    monitor: Monitor<'_>,
) -> Result<Trained, Error> {
    let mut trainer = Trainer::new(config)?;
    texts.into_iter().try_for_each(|text| trainer.feed(text.as_ref(), monitor))?;
    trainer.finish(monitor)
}

/// A new tokenizer, and what went into it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The tokenizer.
    pub tokenizer: Tokenizer,
    /// The bytes of text that were fed, held out or not.
    pub bytes: u64,
    /// The distinct words that the model was learned from.
    pub words: usize,
    /// What [`Config::max_memory`] cost.
    pub dropped: Dropped,
    /// How the tokenizer does on some of the text.
    pub sample: Sample,
}

/// The size of some text, in bytes and in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// Whether the text was kept out of training. If none was, the sample is the start of the corpus.
    pub held_out: bool,
    /// Its bytes.
    pub bytes: usize,
    /// Its tokens, without the template's.
    pub tokens: usize,
    /// How many of those are the unknown token.
    pub unknown: usize,
}

/// Takes texts one at a time, for input that can fail or that comes in pieces. After an error, drop it.
pub struct Trainer {
    config: Config,
    words: Words,
    counter: Counter,
    bytes: u64,
    held_out: Sections,
    start: Sections,
    /// The end of an unfinished text, whose first `context` bytes have been counted.
    pending: String,
    context: usize,
    /// How long `pending` must get before it is searched for cuts again.
    retry_at: usize,
}

impl Trainer {
    /// Checks a configuration, before any text is read.
    ///
    /// # Errors
    ///
    /// If an option is out of range or doesn't fit the kind, a pattern isn't valid, or the tokenizer to extend has
    /// another model than BPE, Unigram or WordPiece.
    pub fn new(config: Config) -> Result<Self, Error> {
        let config = config.resolved()?;
        let words = match &config.kind {
            Kind::Extend(base) => extend::words(base)?,
            _ => recipe::words(&config)?,
        };
        let (counter, (held_out, start, pending)) =
            (Counter::new(words.clone(), config.max_memory.map(memory::for_counting)), Default::default());
        Ok(Self { config, words, counter, bytes: 0, held_out, start, pending, context: 0, retry_at: 0 })
    }

    /// Adds a whole text, or the end of one that [`feed_partial`](Self::feed_partial) began.
    ///
    /// # Errors
    ///
    /// If a normalizer or splitter fails on this text or an earlier one, or the monitor cancels.
    pub fn feed(&mut self, text: &str, monitor: Monitor<'_>) -> Result<(), Error> {
        if self.pending.is_empty() && text.len() <= SECTION {
            // Most lines and records are too short to cut.
            return self.add(Section { text, context: 0 }, monitor);
        }
        let (begun, context) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.context));
        self.retry_at = 0;
        let text = if begun.is_empty() { text } else { &(begun + text) };
        let last = self.add_up_to_last_cut(text, context, monitor)?;
        self.add(Section { text: &text[last.context..], context: last.at - last.context }, monitor)
    }

    /// Adds a stretch of a text that goes on. The result is as if the text had come whole.
    ///
    /// # Errors
    ///
    /// As for [`feed`](Self::feed).
    pub fn feed_partial(&mut self, text: &str, monitor: Monitor<'_>) -> Result<(), Error> {
        self.pending.push_str(text);
        if self.pending.len() >= self.retry_at {
            let mut pending = std::mem::take(&mut self.pending);
            let last = self.add_up_to_last_cut(&pending, self.context, monitor)?;
            pending.drain(..last.context);
            (self.context, self.retry_at, self.pending) =
                (last.at - last.context, 2 * pending.len(), pending);
        }
        Ok(())
    }

    /// Learns the model from all that was fed.
    ///
    /// # Errors
    ///
    /// As for [`feed`](Self::feed), and if the vocabulary size is below the alphabet's, or more than the corpus can
    /// fill while no smaller one is allowed. Also if the pattern leaves most of the text out of the words.
    pub fn finish(mut self, monitor: Monitor<'_>) -> Result<Trained, Error> {
        self.feed("", monitor)?;
        recipe::check_pattern(&self.config, &self.words, &self.start.text)?;
        let counted = self.counter.finish(&self.held_out)?;
        tell(monitor, self.bytes, Some(self.bytes))?;
        let (spec, words, dropped) =
            memory::learn(self.config, counted, |config, counts| match &config.kind {
                Kind::Extend(base) => extend::learn(base, counts, &config.options, monitor),
                _ => recipe::learn(config, counts, monitor),
            })?;
        let tokenizer = Tokenizer::new(spec)?;

        let held_out = !self.held_out.text.is_empty();
        let (mut ids, mut bytes) = (Vec::new(), 0);
        for section in if held_out { &self.held_out } else { &self.start }.iter() {
            tokenizer.encode_section(section, &EncodeOptions::new(), &mut ids)?;
            bytes += section.text.len() - section.context;
        }
        let unknown = tokenizer.spec().model.unknown();
        let unknown = ids.iter().filter(|&&id| Some(id) == unknown).count();
        let sample = Sample { held_out, bytes, tokens: ids.len(), unknown };
        Ok(Trained { tokenizer, bytes: self.bytes, words, dropped, sample })
    }

    fn add_up_to_last_cut(&mut self, text: &str, context: usize, monitor: Monitor<'_>) -> Result<Cut, Error> {
        let mut start = Cut { context: 0, at: context };
        for end in self.words.cuts(text, context, SECTION) {
            let section = Section { text: &text[start.context..end.at], context: start.at - start.context };
            self.add(section, monitor)?;
            start = end;
        }
        Ok(start)
    }

    fn add(&mut self, section: Section<'_>, monitor: Monitor<'_>) -> Result<(), Error> {
        let due = self.bytes.saturating_sub(SMALL as u64) as f64 * self.config.held_out;
        self.bytes += (section.text.len() - section.context) as u64;
        if self.held_out.text.len() < MAX_SAMPLE.min(due as usize) && section.text.len() <= SMALL {
            self.held_out.push(section);
            return Ok(());
        }
        if self.start.text.len() < SMALL {
            let end = (0..=section.text.len().min(SMALL)).rfind(|&at| section.text.is_char_boundary(at));
            self.start.push(Section { text: &section.text[..end.unwrap_or(0)], ..section });
        }
        if self.counter.push(section)? { tell(monitor, self.bytes, None) } else { Ok(()) }
    }
}

fn tell(monitor: Monitor<'_>, done: u64, total: Option<u64>) -> Result<(), Error> {
    let flow = monitor(Progress::counting(done, total));
    Ok(flow.continue_value().ok_or(tok_models::Error::Cancelled)?)
}
