//! The options of every command that reads dialogues, and the stream of episodes that they name.

use std::io::{self, BufRead, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use tok_mutators::{Episode, Episodes, Error, Format, Mix, Pipeline, Reader, Registry, Seed};

use crate::exit::Usage;
pub use crate::exit::warn;
use crate::files::{self, Use};
use crate::input::InputArgs;

/// How many skipped lines are reported one by one.
const REPORTED: u64 = 10;

#[derive(clap::Args)]
#[command(next_help_heading = "Dialogues")]
pub struct DialogueArgs {
    /// The mutators to apply from left to right, such as 'flatten,sample(rate=0.1)'; see `tok mutate --list`
    #[arg(short, long, alias = "mutator", value_name = "LIST")]
    mutators: Vec<String>,
    /// The same seed and epoch give the same output
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Each epoch gets a fresh draw
    #[arg(long, value_name = "N", default_value = "0")]
    epoch: u64,
    /// The input's format: parlai, conversations, openai or sharegpt [default: told by its content]
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,
    /// A data set to mix in, as FILE[:weight=W][:mutators=LIST]; may be repeated
    #[arg(long, value_name = "SPEC")]
    dataset: Vec<String>,
    /// End the mix when a data set runs out, so that the weights hold for the whole output
    #[arg(long, requires = "dataset")]
    stop_at_first_end: bool,
    /// Skip and count bad lines instead of stopping
    #[arg(long)]
    skip_bad_lines: bool,
}

/// Inputs of which the first may be open already.
pub type Opened = Box<dyn Iterator<Item = Result<tok_corpus::Reader>> + Send>;

/// The data sets and mutators, loaded.
pub struct Source {
    datasets: Vec<Dataset>,
    common: Pipeline,
    seed: Seed,
    from: Option<Format>,
    stop_at_first_end: bool,
    skip_bad_lines: bool,
    skipped: AtomicU64,
    /// The first input's format, and whether it is an array.
    format: OnceLock<(Format, bool)>,
}

struct Dataset {
    input: InputArgs,
    weight: f64,
    own: Pipeline,
}

impl DialogueArgs {
    /// Whether any option says that the input is dialogues.
    pub fn are_given(&self) -> bool {
        !self.mutators.is_empty() || self.from.is_some() || !self.dataset.is_empty() || self.skip_bad_lines
    }

    pub fn prepare(&self, input: &InputArgs) -> Result<Source> {
        if input.field.is_some() {
            bail!(Usage("--field is for documents; a dialogue's fields are told by its format".into()));
        }
        let registry = registry();
        let common = registry.parse(&self.mutators.join(",")).map_err(usage)?;
        let mut datasets = Vec::new();
        if self.dataset.is_empty() || !input.files.is_empty() || input.text.is_some() {
            datasets.push(Dataset { input: input.clone(), weight: 1.0, own: Pipeline::new() });
        }
        for spec in &self.dataset {
            datasets.push(Dataset::parse(spec, input, &registry)?);
        }
        datasets.iter().try_for_each(|dataset| dataset.input.paths().map(drop))?;
        let Self { from, stop_at_first_end, skip_bad_lines, .. } = *self;
        let (seed, skipped, format) =
            (Seed::new(self.seed).epoch(self.epoch), AtomicU64::new(0), OnceLock::new());
        Ok(Source { datasets, common, seed, from, stop_at_first_end, skip_bad_lines, skipped, format })
    }
}

impl Dataset {
    fn parse(spec: &str, shared: &InputArgs, registry: &Registry) -> Result<Self> {
        let mut dataset = Self { input: shared.clone(), weight: 1.0, own: Pipeline::new() };
        let mut rest = spec;
        while let Some(at) = [":weight=", ":mutators="].into_iter().filter_map(|key| rest.rfind(key)).max() {
            match rest[at + 1..].split_once('=').unwrap_or_default() {
                ("weight", weight) => {
                    let invalid =
                        |_| Usage(format!("--dataset {spec}: the weight {weight:?} is not a number"));
                    dataset.weight = weight.parse().map_err(invalid)?;
                }
                (_, list) => dataset.own = registry.parse(list).map_err(usage)?,
            }
            rest = &rest[..at];
        }
        if rest.contains(':') && rest.contains('=') && !Path::new(rest).exists() {
            bail!(Usage(format!("--dataset {spec}: expected FILE, then :weight=W or :mutators=LIST")));
        }
        dataset.input = shared.with_file(rest);
        Ok(dataset)
    }
}

impl Source {
    /// The mutated episodes. `opened` stands for the first data set's inputs, and `before_wait` is called before
    /// each read that may block.
    pub fn episodes(
        &self,
        opened: Option<Opened>,
        before_wait: Arc<dyn Fn() + Send + Sync>,
    ) -> Result<Episodes<'_>> {
        self.observed(opened, before_wait, &|_| ())
    }

    /// The same, and shows `observe` each episode as it is read.
    pub fn observed<'a>(
        &'a self,
        mut opened: Option<Opened>,
        before_wait: Arc<dyn Fn() + Send + Sync>,
        observe: &'a (dyn Fn(&Episode) + Sync),
    ) -> Result<Episodes<'a>> {
        let mut mix = Mix::new(self.seed.branch(u64::MAX)).stop_at_first_end(self.stop_at_first_end);
        for (dataset, index) in self.datasets.iter().zip(0..) {
            // Reading now makes the first data set decide the format, whichever the mix draws first.
            let mut read = self.read(&dataset.input, opened.take(), before_wait.clone()).peekable();
            read.peek();
            let read = read.inspect(move |episode| episode.iter().for_each(observe));
            if self.datasets.len() == 1 && self.datasets[0].weight == 1.0 && dataset.own.is_empty() {
                return Ok(self.common.apply(read, self.seed));
            }
            mix =
                mix.with(dataset.own.apply(read, self.seed.branch(index)), dataset.weight).map_err(usage)?;
        }
        Ok(self.common.apply(mix, self.seed))
    }

    fn read(
        &self,
        input: &InputArgs,
        opened: Option<Opened>,
        before_wait: Arc<dyn Fn() + Send + Sync>,
    ) -> Episodes<'_> {
        // If the inputs can't be listed, the first reader says why.
        let names = input.names().unwrap_or_else(|_| vec![String::new()]);
        let inputs = names.into_iter().zip(opened.unwrap_or_else(|| input.readers(ProgressBar::hidden())));
        let readers = inputs.flat_map(move |(name, reader)| -> Episodes<'_> {
            let text = match reader {
                Ok(reader) => Watched {
                    text: Box::new(reader.into_buf_read()),
                    unread: 0,
                    before_wait: before_wait.clone(),
                },
                Err(error) => return Box::new(std::iter::once(Err(Error::other(format!("{error:#}"))))),
            };
            let mut reader = self.from.into_iter().fold(Reader::new(&name, text), Reader::expecting);
            Box::new(std::iter::from_fn(move || {
                let item = reader.next();
                reader
                    .format()
                    .inspect(|&format| _ = self.format.get_or_init(|| (format, reader.is_array())));
                item
            }))
        });
        Box::new(
            readers.filter(|item| !matches!(item, Err(error @ Error::BadLine { .. }) if self.skips(error))),
        )
    }

    /// Counts and reports a bad record, if those are to be skipped. Returns whether they are.
    pub fn skips(&self, fault: &dyn std::fmt::Display) -> bool {
        if self.skip_bad_lines && self.skipped.fetch_add(1, Ordering::Relaxed) < REPORTED {
            warn(&format!("skipped: {fault:#}"));
        }
        self.skip_bad_lines
    }

    /// The first input's format, and whether it is a JSON array.
    pub fn format(&self) -> Option<(Format, bool)> {
        self.format.get().copied()
    }

    pub fn skipped(&self) -> u64 {
        self.skipped.load(Ordering::Relaxed)
    }

    pub fn report_skipped(&self) {
        match self.skipped() {
            0 => {}
            1 => warn("skipped 1 bad line"),
            count => warn(&format!("skipped {count} bad lines")),
        }
    }
}

struct Watched {
    text: Box<dyn BufRead + Send>,
    /// How much of the last buffer is left.
    unread: usize,
    before_wait: Arc<dyn Fn() + Send + Sync>,
}

impl BufRead for Watched {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread == 0 {
            (self.before_wait)();
        }
        self.text.fill_buf().inspect(|buffer| self.unread = buffer.len())
    }

    fn consume(&mut self, length: usize) {
        self.unread = self.unread.saturating_sub(length);
        self.text.consume(length);
    }
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&length| self.consume(length))
    }
}

/// The built-in mutators, with lexicons read like any other input.
pub fn registry() -> Registry {
    let registry = Registry::new().open_files_with(|path| {
        files::reads([path], Use::Plain).map_err(io::Error::other)?;
        let file = std::fs::File::open(path)?;
        let reader =
            tok_corpus::Reader::new(&path.display().to_string(), file, &tok_corpus::Options::default());
        Ok(Box::new(reader.map_err(io::Error::other)?.into_buf_read()))
    });
    #[cfg(feature = "generate")]
    let registry = registry.load_models_with(|name, arguments| {
        files::reads_model(name).map_err(|error| arguments.invalid(error.to_string()))?;
        tok_generate::paraphrase::load(name, arguments)
    });
    registry
}

fn usage(error: Error) -> anyhow::Error {
    if let Error::Invalid(message) = error { Usage(message).into() } else { error.into() }
}
