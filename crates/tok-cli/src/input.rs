//! The input options that commands share, and the loops over what they name.

use std::fs;
use std::io::{self, IsTerminal};
use std::iter::once;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use tok_corpus::pack::Input;
use tok_corpus::{Block, Document, Encoding, Layout, Listing, Options, Reader};

use crate::exit::{Usage, warn};
use crate::files::{self, Use};
use crate::output::Output;
use crate::{parallel, progress};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Files or folders to read; gzip and zstd are unpacked [default: standard input, also written -]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Read this string instead
    #[arg(long, value_name = "STRING", conflicts_with = "files", allow_hyphen_values = true)]
    pub text: Option<String>,
    /// What one document is [default: jsonl for a .jsonl file or a .json file of records, a row of a Parquet, Arrow, .csv or .tsv file, otherwise text]
    #[arg(long, value_name = "KIND")]
    pub input: Option<Kind>,
    /// The key that holds a JSON line's text, as in meta.text, or the CSV, TSV, Parquet or Arrow column [default: text]
    #[arg(long, value_name = "NAME")]
    pub field: Option<String>,
    /// Read only the files of a folder that match, as in .gitignore: '*.md' or 'train/'; may be repeated
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Read no file of a folder that matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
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
    /// Whether the command's result can stand in for its input, so that `-o` may name it.
    #[arg(skip)]
    pub usage: Use,
    /// The files in place of their folders. They are listed once, so that all who ask get the same.
    #[arg(skip)]
    listed: OnceLock<Listed>,
}

#[derive(Clone)]
struct Listed {
    paths: Vec<PathBuf>,
    /// For each, whether it was found in a folder of documents.
    are_among_documents: Vec<bool>,
}

impl Listed {
    fn inputs(&self) -> Vec<Input> {
        let files = self.paths.iter().zip(&self.are_among_documents);
        files
            .map(|(path, &is_among)| if is_among { Input::among_documents(path) } else { input(path) })
            .collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// The whole file
    Text,
    /// Each line, without its ending
    Lines,
    /// A field of each line's JSON object
    Jsonl,
    /// The --field column of each row, under a header
    Csv,
    /// The same, with tabs between the columns, and quoting if the file shows that it has it
    Tsv,
    /// The same, where a quote is always part of the text
    PlainTsv,
}

impl InputArgs {
    /// The same options, for another file.
    pub fn with_file(&self, path: &str) -> Self {
        Self { files: vec![path.into()], text: None, listed: OnceLock::new(), ..self.clone() }
    }

    /// The name of each input, in order.
    pub fn names(&self) -> Result<Vec<String>> {
        Ok(match &self.text {
            Some(_) => vec!["--text".to_owned()],
            None => self.paths()?.iter().map(|path| name(path)).collect(),
        })
    }

    /// Runs `work` on every block, on all threads, and gives `take` the results in order, each with the index
    /// of its input.
    pub fn map_blocks<T: Send + 'static>(
        &self,
        show_progress: bool,
        work: impl Fn(&Block) -> Result<T> + Send + Sync + 'static,
        mut take: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let bar = self.progress_bar(show_progress);
        let blocks = blocks(self.readers(bar.clone()));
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
    pub fn readers(&self, bar: ProgressBar) -> Box<dyn Iterator<Item = Result<Reader>> + Send> {
        match (&self.text, self.listed()) {
            (Some(text), _) => Box::new(once(Ok(Reader::from_text("--text", text.clone(), &self.options())))),
            (None, Err(error)) => Box::new(once(Err(error))),
            (None, Ok(listed)) => {
                let inputs = listed.inputs();
                let readers = tok_corpus::read_in_turn(inputs, &self.options(), move |bytes| bar.inc(bytes));
                Box::new(readers.map(|reader| Ok(reader?)))
            }
        }
    }

    /// The inputs, for a pack job to open. It lists folders itself, to leave out its own.
    pub fn for_packing(&self) -> Vec<Input> {
        match &self.text {
            // The mark says that it is UTF-8, whatever --encoding is.
            Some(text) => vec![Input::stream("--text", io::Cursor::new(format!("\u{FEFF}{text}")))],
            None => self.given().iter().map(|path| input(path)).collect(),
        }
    }

    fn given(&self) -> Vec<PathBuf> {
        if self.files.is_empty() { vec!["-".into()] } else { self.files.clone() }
    }

    /// Each file to read, with `-` for standard input. None of them is the output, unless that is an edit.
    pub fn paths(&self) -> Result<&[PathBuf]> {
        Ok(&self.listed()?.paths)
    }

    fn listed(&self) -> Result<&Listed> {
        if let Some(listed) = self.listed.get() {
            return Ok(listed);
        }
        let given = self.given().into_iter().filter(|_| self.text.is_none()).map(|path| input(&path));
        let inputs = announce(Listing::new(given, &self.options(), None))?;
        let paths =
            Vec::from_iter(inputs.iter().map(|input| input.path().unwrap_or(Path::new("-")).to_owned()));
        files::reads(&paths, self.usage)?;
        let are_among_documents = inputs.iter().map(Input::is_among_documents).collect();
        Ok(self.listed.get_or_init(|| Listed { paths, are_among_documents }))
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        let layout = self.input.map(|kind| match kind {
            Kind::Text => Layout::Text,
            Kind::Lines => Layout::Lines,
            Kind::Jsonl => Layout::Jsonl,
            Kind::Csv => Layout::Csv,
            Kind::Tsv => Layout::Tsv,
            Kind::PlainTsv => Layout::PlainTsv,
        });
        // What is typed as one text is one, whatever it looks like.
        let is_typed = self.text.is_some() && self.field.is_none();
        let layout = layout.or(is_typed.then_some(Layout::Text));
        options.choose(layout, self.field.as_deref());
        options.encoding = self.encoding.unwrap_or_default();
        options.lossy = self.lossy;
        options.max_line_bytes = self.max_line_bytes;
        options.max_text_bytes = self.max_text_bytes;
        options.include.clone_from(&self.include);
        options.exclude.clone_from(&self.exclude);
        options
    }

    /// A bar over all inputs, which shows only if it is wanted and there is much to read.
    pub fn progress_bar(&self, is_wanted: bool) -> ProgressBar {
        let size =
            |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len());
        let total: Option<u64> = self.paths().unwrap_or_default().iter().map(size).sum();
        let typed = total.is_none() && io::stdin().is_terminal();
        let small = total.is_some_and(|total| total < 16 << 20);
        if typed || small || !is_wanted { ProgressBar::hidden() } else { progress::bytes(total) }
    }
}

fn input(path: &Path) -> Input {
    if path == Path::new("-") { Input::stream(&name(path), io::stdin()) } else { path.into() }
}

/// A listing's inputs, once the user has been told what it passed over.
pub fn announce(listing: Result<Listing, tok_corpus::Error>) -> Result<Vec<Input>> {
    let listing = match listing {
        Err(tok_corpus::Error::Options(malformed_pattern)) => return Err(Usage(malformed_pattern).into()),
        listing => listing?,
    };
    if let Some(note) = listing.note() {
        warn(&note);
    }
    Ok(listing.inputs)
}

/// Every block of some inputs, with the index of its own.
pub fn blocks(
    readers: impl Iterator<Item = Result<Reader>> + Send,
) -> impl Iterator<Item = Result<(usize, Block)>> + Send {
    readers.enumerate().flat_map(|(index, reader)| {
        let (reader, error) =
            reader.map_or_else(|error| (None, Some(Err(error))), |reader| (Some(reader), None));
        reader.into_iter().flatten().map(move |block| Ok((index, block?))).chain(error)
    })
}

fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// Calls `visit` on each document of a block, and adds the file and line to its error.
pub fn each_document(block: &Block, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    block.visit(|document| visit(&document.text).with_context(|| place(block, document)))
}

/// Where a document is, for a message.
pub fn place(block: &Block, document: &Document<'_>) -> String {
    match block.layout() {
        Layout::Text => block.name().to_owned(),
        _ => format!("{}: line {}", block.name(), document.line),
    }
}
