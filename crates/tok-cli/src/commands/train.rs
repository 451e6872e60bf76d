//! `tok train`: learns a tokenizer from a corpus.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tok::models::Error::VocabTooLarge;
use tok::train::{Phase, Progress, Trained, Trainer, unwatched};
use tok_corpus::{Block, Layout, Reader};

use self::args::Settings;
use crate::exit::Usage;
use crate::files::Use;
use crate::input::InputArgs;
use crate::saving::{self, MapArgs};
use crate::tokenizer::LoadArgs;
use crate::{allocator, parallel, progress, terminal};

mod args;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write. Its extension picks the format: .json, .model, .tiktoken or .tok. With a final / it is a model's folder
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    map: MapArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(Args { out, settings, map, input }: Args) -> Result<()> {
    let format = saving::declare(&out)?;
    let more =
        if settings.max_memory.is_some() { ", and a larger --max-memory keeps more words" } else { "" };
    ensure!(settings.extend.is_some() || map.map.is_none(), Usage("--map is only for --extend".into()));
    if settings.max_memory.is_some() {
        allocator::return_large_blocks();
    }
    let load = |path: &PathBuf| LoadArgs::default().open_for(path, Use::Edit);
    let base = settings.extend.as_ref().map(load).transpose()?.map(|loaded| loaded.tokenizer);
    let map = base.as_ref().map(|_| map.declare(&out)).transpose()?;
    let mut trainer = settings.trainer(format, base.clone())?;
    // Found now, these faults don't cost a pass over the corpus.
    let folder = tok_files::parent(&out);
    ensure!(folder.is_dir(), "{}: there is no folder {}", out.display(), folder.display());
    let mut total = (!input.files.is_empty()).then_some(0);
    for path in input.paths()? {
        let file =
            (path != "-").then(|| path.metadata().with_context(|| path.display().to_string())).transpose()?;
        total = total.zip(file.filter(|file| file.is_file())).map(|(total, file)| total + file.len());
    }

    let is_typed = total.is_none() && io::stdin().is_terminal();
    count(&input, &mut trainer, if is_typed { ProgressBar::hidden() } else { progress::bytes(total) })?;
    let mut bar = None;
    let trained = trainer.finish(&mut |progress| show(&mut bar, progress)).map_err(|error| match error {
        tok::Error::Model(VocabTooLarge { .. }) => anyhow!("{error} (--allow-smaller accepts that{more})"),
        error => error.into(),
    });
    drop(bar);
    let trained = trained?;
    save(&trained, &out)?;
    summarize(&trained, &out)?;
    base.zip(map).map_or(Ok(()), |(base, map)| map.write(&base, &trained.tokenizer))
}

/// What the reading thread hands over.
enum Item {
    Block(Block),
    Documents(Documents),
    /// Some of a file that is one document.
    Stretch(String),
    /// The end of such a file.
    End,
}

/// A block's documents in one buffer. A string for each would keep the one thread that takes them busy freeing those.
struct Documents {
    text: String,
    ends: Vec<usize>,
}

impl Documents {
    fn of(block: &Block) -> Result<Self> {
        let mut documents = Self { text: String::with_capacity(block.size()), ends: Vec::new() };
        block.visit(|document| {
            documents.text.push_str(&document.text);
            documents.ends.push(documents.text.len());
            anyhow::Ok(())
        })?;
        Ok(documents)
    }

    fn iter(&self) -> impl Iterator<Item = &str> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.text[start..end])
    }
}

fn count(input: &InputArgs, trainer: &mut Trainer, bar: ProgressBar) -> Result<()> {
    let items = input.readers(bar.clone()).flat_map(|reader| {
        let items: Box<dyn Iterator<Item = Result<Item>> + Send> = match reader {
            Ok(reader) if reader.layout() == Layout::Text => Box::new(stretches(reader)),
            Ok(reader) => Box::new(reader.map(|block| Ok(Item::Block(block?)))),
            Err(error) => Box::new(std::iter::once(Err(error))),
        };
        items
    });
    let parse = |item: Result<Item>| match item? {
        Item::Block(block) => Documents::of(&block).map(Item::Documents),
        item => Ok(item),
    };
    let outcome = parallel::map_in_order(items, parse, |item| match item? {
        Item::Documents(texts) => Ok(texts.iter().try_for_each(|text| trainer.feed(text, &mut unwatched))?),
        Item::Stretch(text) => Ok(trainer.feed_partial(&text, &mut unwatched)?),
        Item::End => Ok(trainer.feed("", &mut unwatched)?),
        Item::Block(_) => Ok(()),
    });
    bar.finish_and_clear();
    outcome
}

/// A file as one document, without holding all of it.
fn stretches(reader: Reader) -> impl Iterator<Item = Result<Item>> + Send {
    reader.into_stretches().map(|text| Ok(Item::Stretch(text?))).chain([Ok(Item::End)])
}

/// Keeps a bar for the phase that is under way.
fn show(current: &mut Option<(Phase, ProgressBar)>, progress: Progress) -> ControlFlow<()> {
    current.take_if(|(phase, _)| *phase != progress.phase);
    let name = match progress.phase {
        Phase::Merging => "merging",
        Phase::Seeding => "finding seeds",
        Phase::Pruning => "pruning",
        _ => return ControlFlow::Continue(()),
    };
    let (_, bar) = current.get_or_insert_with(|| {
        let template = if progress.total.is_some() { "{msg} {wide_bar} {pos}/{len}" } else { "{msg} {pos}" };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = ProgressBar::no_length().with_style(style).with_message(name);
        (progress.phase, bar.with_finish(ProgressFinish::AndClear))
    });
    progress.total.into_iter().for_each(|total| bar.set_length(total));
    bar.set_position(progress.done);
    ControlFlow::Continue(())
}

/// If the format can't hold the tokenizer, the training is kept in one that can.
fn save(trained: &Trained, out: &Path) -> Result<()> {
    use tok::formats::Error::{Inexact, Unwritable};
    match saving::save(&trained.tokenizer, out, false) {
        Ok(()) => Ok(()),
        Err(error @ (Inexact { .. } | Unwritable { .. })) => {
            let spare = PathBuf::from(format!("{}.tok", out.components().as_path().display()));
            ensure!(!spare.exists() && tok::save(&trained.tokenizer, &spare).is_ok(), error);
            Err(anyhow!("{error}\nThe tokenizer is in {} instead; see tok convert --force.", spare.display()))
        }
        Err(error) => Err(error.into()),
    }
}

fn summarize(
    Trained { tokenizer, bytes, words, dropped, sample, .. }: &Trained,
    out: &Path,
) -> io::Result<()> {
    let (mut to, size) = (io::stderr().lock(), tokenizer.vocab_size());
    let name = out.display().to_string();
    writeln!(
        to,
        "wrote {}: {size} tokens, from {bytes} bytes with {words} distinct words",
        terminal::escape(&name)
    )?;
    if dropped.words > 0 {
        writeln!(
            to,
            "to stay within --max-memory, dropped {} rare words with {} occurrences in all, none with more than {}",
            dropped.words, dropped.occurrences, dropped.highest_count
        )?;
    }
    if sample.tokens > 0 {
        let source = if sample.held_out { "held-out text" } else { "the training text (none was held out)" };
        let ratio = sample.bytes as f64 / sample.tokens as f64;
        write!(to, "{ratio:.2} bytes per token on {} bytes of {source}", sample.bytes)?;
        if sample.unknown > 0 {
            write!(to, "; {} of its {} tokens are unknown", sample.unknown, sample.tokens)?;
        }
        writeln!(to)?;
    }
    Ok(())
}
