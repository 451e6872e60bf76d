//! A folder as an input: which of its files are read, and which are passed over.

mod choice;
mod content;
mod saved;
mod walk;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::walk::Walk;
use crate::input::Input;
use crate::{Error, Options};

/// Inputs, with files in place of their folders.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// What to read, in order.
    pub inputs: Vec<Input>,
    /// The other files in those folders, apart from hidden ones.
    pub passed_over: Vec<PathBuf>,
}

impl Listing {
    /// Puts each folder's files in its place: those at any depth, in the order of their names. Any other input stays.
    ///
    /// Links are followed, and hidden files and the folder `except` are left out. [`Options::include`] and
    /// [`Options::exclude`] narrow the rest. What is then read depends on the folder:
    ///
    /// - A data set, whose commonest files are Parquet, Arrow, JSON Lines or CSV, gives its data. It doesn't give its
    ///   README, its licence or a path that starts with `_`.
    /// - Any other folder gives all but binary files and what git ignores. A CSV file there is one text.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if a folder can't be listed or a link in it leads nowhere or in a circle,
    /// [`Error::Unreadable`] if it has no files to read, and [`Error::Options`] if a pattern is malformed.
    pub fn new(
        inputs: impl IntoIterator<Item = impl Into<Input>>,
        options: &Options,
        except: Option<&Path>,
    ) -> Result<Self, Error> {
        let mut listing = Self::default();
        for input in inputs.into_iter().map(Into::<Input>::into) {
            match input.path().filter(|path| path.is_dir()) {
                Some(folder) => listing.add(&Walk::new(folder, options, except)?, options)?,
                None => listing.inputs.push(input),
            }
        }
        Ok(listing)
    }

    /// How many files were passed over and which, as a line for the user, if any were.
    pub fn note(&self) -> Option<String> {
        describe(&self.passed_over)
    }

    fn add(&mut self, walk: &Walk<'_>, options: &Options) -> Result<(), Error> {
        let inputs = choice::choose(walk, options)?;
        let chosen: BTreeSet<&Path> = inputs.iter().filter_map(Input::path).collect();
        let mut passed_over = walk.everything();
        passed_over.retain(|path| !chosen.contains(path.as_path()));
        if inputs.is_empty() {
            let reason = match describe(&passed_over) {
                Some(note) => format!("this folder has no files to read; {note}"),
                None => "this folder has no files to read, besides any output".to_owned(),
            };
            return Err(Error::unreadable(walk.root.display(), reason));
        }
        self.inputs.extend(inputs);
        self.passed_over.extend(passed_over);
        Ok(())
    }
}

fn describe(passed_over: &[PathBuf]) -> Option<String> {
    const NAMED: usize = 3;
    let names =
        Vec::from_iter(passed_over.iter().take(NAMED).map(|path| path.display().to_string())).join(", ");
    match passed_over.len() {
        0 => None,
        1 => Some(format!("passed over 1 file: {names}")),
        count @ ..=NAMED => Some(format!("passed over {count} files: {names}")),
        count => Some(format!("passed over {count} files: {names} and {} more", count - NAMED)),
    }
}
