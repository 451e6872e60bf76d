//! The files that this run reads and writes. Whatever opens one declares it here first.

use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Context, Result};
use tok_corpus::OutputFile;
use tok_files::Operation;

use crate::exit::Usage;

/// A run of the command is one operation.
static OPERATION: LazyLock<Mutex<Operation>> = LazyLock::new(Mutex::default);

/// What a command does with an input, or whether an output is that input's new version.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Use {
    /// No output may replace the input.
    #[default]
    Plain,
    /// The output loses nothing of the input, and may take its place.
    Edit,
}

fn declare(declaration: impl FnOnce(&mut Operation) -> Result<(), tok_files::Error>) -> Result<()> {
    let mut operation = OPERATION.lock().unwrap_or_else(PoisonError::into_inner);
    declaration(&mut operation).map_err(|error| Usage(error.to_string()).into())
}

/// Declares standard output.
pub fn prints() -> Result<()> {
    declare(Operation::prints)
}

/// Declares some inputs; `-` is standard input.
pub fn reads(paths: impl IntoIterator<Item: AsRef<Path>>, how: Use) -> Result<()> {
    paths.into_iter().try_for_each(|path| {
        declare(|operation| match how {
            Use::Plain => operation.reads(path.as_ref()),
            Use::Edit => operation.edits(path.as_ref()),
        })
    })
}

/// Declares an output, and checks that it may be replaced.
pub fn writes(path: &Path, how: Use) -> Result<()> {
    declare(|operation| match how {
        Use::Plain => operation.writes(path),
        Use::Edit => operation.writes_edit(path),
    })?;
    tok_files::check_writable(path).with_context(|| path.display().to_string())
}

/// Declares an output, and starts it.
pub fn create(path: &Path, how: Use) -> Result<OutputFile> {
    writes(path, how)?;
    Ok(OutputFile::create(path)?)
}

/// Declares a small file that an option names, and reads it.
pub fn read_text(path: &Path) -> Result<String> {
    reads([path], Use::Plain)?;
    Ok(tok_corpus::read_small_file(path)?)
}

/// Declares the files of a language model and of its tokenizer, if `name` is their folder.
#[cfg(feature = "generate")]
pub fn reads_model(name: &str) -> Result<()> {
    let folder = Path::new(name);
    let tokenizer = if folder.is_dir() { tok::formats::files_replaced(&folder.join("")) } else { Vec::new() };
    reads(tok_lm::Model::files(folder).iter().chain(&tokenizer), Use::Plain)
}

/// The input that is being edited in place, if there is one.
pub fn replaced_input() -> Option<std::path::PathBuf> {
    let operation = OPERATION.lock().unwrap_or_else(PoisonError::into_inner);
    let path = operation.replaced_input()?;
    Some(if path == Path::new("-") { "/dev/stdin".into() } else { path.to_owned() })
}
