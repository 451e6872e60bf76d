//! The input options that commands share, and the loops over what they name.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use tok_corpus::pack::Input;
use tok_corpus::{Block, Document, Encoding, Layout, Options, Reader};

use crate::output::Output;
use crate::{parallel, progress};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Files to read; gzip and zstd are unpacked [default: standard input, also written -]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Read this string instead
    #[arg(long, value_name = "STRING", conflicts_with = "files", allow_hyphen_values = true)]
    pub text: Option<String>,
    /// What one document is [default: jsonl for a .jsonl file, a row of a Parquet file, otherwise text]
    #[arg(long, value_name = "KIND")]
    pub input: Option<Kind>,
    /// The key that holds a JSON line's text, or the Parquet column [default: text]
    #[arg(long, value_name = "NAME")]
    pub field: Option<String>,
    /// The encoding of input that has no byte-order mark [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// Replace invalid bytes by U+FFFD instead of stopping
    #[arg(long)]
    lossy: bool,
    /// The longest line to accept
    #[arg(long, value_name = "N", default_value_t = Options::default().max_line_bytes)]
    max_line_bytes: usize,
    /// The longest input to accept as one document
    #[arg(long, value_name = "N", default_value_t = Options::default().max_text_bytes)]
    max_text_bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// The whole file
    Text,
    /// Each line, without its ending
    Lines,
    /// A field of each line's JSON object
    Jsonl,
}

impl InputArgs {
    /// The name of each input, in order.
    pub fn names(&self) -> Vec<String> {
        match &self.text {
            Some(_) => vec!["--text".to_owned()],
            None => self.paths().iter().map(|path| name(path)).collect(),
        }
    }

    /// Runs `work` on every block, on all threads, and gives `take` the results in order, each with the index
    /// of its input.
    pub fn map_blocks<T: Send + 'static>(
        &self,
        show_progress: bool,
        work: impl Fn(&Block) -> Result<T> + Send + Sync + 'static,
        mut take: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let bar = if show_progress { self.progress_bar() } else { ProgressBar::hidden() };
        let blocks = self.readers(bar.clone()).enumerate().flat_map(|(index, reader)| {
            let (reader, error) =
                reader.map_or_else(|error| (None, Some(Err(error))), |reader| (Some(reader), None));
            reader.into_iter().flatten().map(move |block| Ok((index, block?))).chain(error)
        });
        let outcome = parallel::map_in_order(
            blocks,
            move |item: Result<(usize, Block)>| item.and_then(|(index, block)| Ok((index, work(&block)?))),
            |result| result.and_then(|(index, value)| take(index, value)),
        );
        bar.finish_and_clear();
        outcome
    }

    /// Prints what `render` appends for each document. On a fault, every document before it is printed first.
    pub fn print_documents(
        &self,
        mut output: Output,
        render: impl Fn(&str, Layout, &mut Vec<u8>) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let work = move |block: &Block| {
            let mut bytes = Vec::new();
            let outcome = each_document(block, |text| render(text, block.layout(), &mut bytes));
            Ok((bytes, outcome))
        };
        self.map_blocks(!output.is_terminal(), work, |_, (bytes, outcome)| {
            output.print(&bytes).and(outcome)
        })?;
        output.finish()
    }

    /// Opens each input in turn, counting its bytes on `bar`.
    pub fn readers(&self, bar: ProgressBar) -> impl Iterator<Item = Result<Reader>> + Send + use<> {
        let (options, mut text) = (self.options(), self.text.clone());
        self.paths().into_iter().map(move |path| {
            if let Some(text) = text.take() {
                return Ok(Reader::from_text("--text", text, &options));
            }
            if path == Path::new("-") {
                return Ok(Reader::new(&name(&path), bar.wrap_read(io::stdin()), &options)?);
            }
            let bar = bar.clone();
            Ok(Reader::open_with_progress(&path, &options, move |bytes| bar.inc(bytes))?)
        })
    }

    /// The inputs, for a pack job to open.
    pub fn for_packing(&self) -> Vec<Input> {
        let input = |path: PathBuf| match &self.text {
            // The mark says that it is UTF-8, whatever --encoding is.
            Some(text) => Input::stream("--text", io::Cursor::new(format!("\u{FEFF}{text}"))),
            None if path == Path::new("-") => Input::stream(&name(&path), io::stdin()),
            None => path.into(),
        };
        self.paths().into_iter().map(input).collect()
    }

    fn paths(&self) -> Vec<PathBuf> {
        if self.files.is_empty() { vec!["-".into()] } else { self.files.clone() }
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        let layout = self.input.map(|kind| match kind {
            Kind::Text => Layout::Text,
            Kind::Lines => Layout::Lines,
            Kind::Jsonl => Layout::Jsonl,
        });
        options.choose(layout, self.field.as_deref());
        options.encoding = self.encoding.unwrap_or_default();
        options.lossy = self.lossy;
        options.max_line_bytes = self.max_line_bytes;
        options.max_text_bytes = self.max_text_bytes;
        options
    }

    fn progress_bar(&self) -> ProgressBar {
        let size =
            |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len());
        let total: Option<u64> = self.paths().into_iter().map(size).sum();
        let typed = total.is_none() && io::stdin().is_terminal();
        let small = self.text.is_some() || total.is_some_and(|total| total < 16 << 20);
        if typed || small { ProgressBar::hidden() } else { progress::bytes(total) }
    }
}

fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// Calls `visit` on each document of a block, and adds the file and line to its error.
pub fn each_document(block: &Block, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    block.documents().try_for_each(|document| {
        let document = document?;
        visit(&document.text).with_context(|| place(block, &document))
    })
}

/// Where a document is, for a message.
pub fn place(block: &Block, document: &Document<'_>) -> String {
    match block.layout() {
        Layout::Text => block.name().to_owned(),
        _ => format!("{}: line {}", block.name(), document.line),
    }
}
