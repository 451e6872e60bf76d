//! Keeps a job from writing over what it reads, or writing one file twice.

use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::place::destination;

/// Why an operation would lose data.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An output is one of the inputs.
    #[error("{0} is an input, and the output would replace it; write to another file")]
    ReplacesInput(String),
    /// Standard output goes to one of the inputs.
    #[error("{0} is both an input and standard output; write to another file")]
    PrintsToInput(String),
    /// Two outputs are one file.
    #[error("{0} is named for two outputs, and one would replace the other")]
    WrittenTwice(String),
}

/// All that one job reads and writes. Each declaration is checked against the earlier ones, so their order is free, as
/// long as all come before a [`Draft`](crate::Draft) is committed.
///
/// Files are compared by identity, so no link or other spelling of a name gets past. The path `-` is standard input.
#[derive(Debug, Default)]
pub struct Operation {
    /// Only their names are kept, since there may be more than a process can hold open.
    inputs: Vec<Input>,
    outputs: Vec<Output>,
}

#[derive(Debug)]
struct Input {
    path: PathBuf,
    may_be_replaced: bool,
}

#[derive(Debug)]
struct Output {
    /// `None` for standard output.
    destination: Option<PathBuf>,
    /// The file that is there now.
    earlier: Option<Handle>,
    /// Whether it holds the edited inputs, and so may take the place of one.
    is_edit: bool,
}

impl Operation {
    /// Declares an input. A folder stands for every file that is in it now.
    ///
    /// # Errors
    /// If it is an output.
    pub fn reads(&mut self, path: &Path) -> Result<(), Error> {
        self.add_input(Input { path: path.to_owned(), may_be_replaced: false })
    }

    /// Declares an input that the [edited result](Self::writes_edit) may replace, since that loses nothing of it.
    ///
    /// # Errors
    /// If it is any other output.
    pub fn edits(&mut self, path: &Path) -> Result<(), Error> {
        self.add_input(Input { path: path.to_owned(), may_be_replaced: true })
    }

    /// Declares an output.
    ///
    /// # Errors
    /// If it is an input or another output.
    pub fn writes(&mut self, path: &Path) -> Result<(), Error> {
        self.add_output_file(path, false)
    }

    /// Declares the output that may replace what the job [edits](Self::edits).
    ///
    /// # Errors
    /// If it is any other input, or another output.
    pub fn writes_edit(&mut self, path: &Path) -> Result<(), Error> {
        self.add_output_file(path, true)
    }

    /// Declares that the job writes to standard output, which the shell may have sent to a file.
    ///
    /// # Errors
    /// If that file is an input.
    pub fn prints(&mut self) -> Result<(), Error> {
        let earlier = Handle::stdout().ok().filter(is_regular);
        self.add_output(Output { destination: None, earlier, is_edit: false })
    }

    /// The edited input that an output will replace, if there is one.
    pub fn replaced_input(&self) -> Option<&Path> {
        let mut inputs = self.inputs.iter().map(|input| input.path.as_path());
        inputs.find(|path| self.outputs.iter().any(|output| output.is(path)))
    }

    fn add_input(&mut self, input: Input) -> Result<(), Error> {
        self.outputs.iter().try_for_each(|output| output.spares(&input))?;
        self.inputs.push(input);
        Ok(())
    }

    fn add_output_file(&mut self, path: &Path, is_edit: bool) -> Result<(), Error> {
        // A device or a pipe takes any number of writers.
        if path.exists() && !path.is_file() {
            return Ok(());
        }
        let destination = Some(destination(path).unwrap_or_else(|_| path.to_owned()));
        if self.outputs.iter().any(|other| other.destination == destination) {
            return Err(Error::WrittenTwice(path.display().to_string()));
        }
        let earlier = Handle::from_path(path).ok();
        self.add_output(Output { destination, earlier, is_edit })
    }

    fn add_output(&mut self, output: Output) -> Result<(), Error> {
        self.inputs.iter().try_for_each(|input| output.spares(input))?;
        self.outputs.push(output);
        Ok(())
    }
}

impl Output {
    fn is(&self, path: &Path) -> bool {
        if self.earlier.is_none() {
            return false;
        }
        match (&self.destination, path.is_dir()) {
            (Some(file), true) => path.canonicalize().is_ok_and(|folder| file.starts_with(folder)),
            _ => self.earlier == identity(path),
        }
    }

    fn spares(&self, input: &Input) -> Result<(), Error> {
        if self.is_edit && input.may_be_replaced || !self.is(&input.path) {
            return Ok(());
        }
        let name = match input.path == Path::new("-") {
            true => "standard input".to_owned(),
            false => input.path.display().to_string(),
        };
        Err(if self.destination.is_some() { Error::ReplacesInput(name) } else { Error::PrintsToInput(name) })
    }
}

/// Only regular files count. A terminal is rightly both input and output, and opening a pipe would wait.
fn identity(input: &Path) -> Option<Handle> {
    if input == Path::new("-") {
        return Handle::stdin().ok().filter(is_regular);
    }
    input.is_file().then(|| Handle::from_path(input).ok()).flatten()
}

fn is_regular(handle: &Handle) -> bool {
    handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file())
}
