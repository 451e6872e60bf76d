//! A folder as an input.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Error;

/// The files that a path stands for: itself, or those at any depth of a folder, in the order of their names.
///
/// Links are followed. Left out are the folder `except`, whatever has a name that starts with a dot, and Spark's
/// marker `_SUCCESS`.
///
/// # Errors
///
/// [`Error::Io`] if a folder can't be listed or a link in it leads nowhere or in a circle, and
/// [`Error::Unreadable`] if it has no files.
pub fn files_in(path: impl AsRef<Path>, except: Option<&Path>) -> Result<Vec<PathBuf>, Error> {
    let path = path.as_ref();
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let except = except.and_then(|folder| fs::canonicalize(folder).ok());
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        let is_hidden = entry.depth() > 0 && (name.starts_with(b".") || name == b"_SUCCESS");
        let is_excepted =
            except.is_some() && entry.file_type().is_dir() && fs::canonicalize(entry.path()).ok() == except;
        !is_hidden && !is_excepted
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted)
    {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            // Editors leave hidden links that lead nowhere.
            Err(error)
                if error
                    .path()
                    .and_then(Path::file_name)
                    .is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
                    && error.depth() > 0 => {}
            Err(error) => return Err(Error::io(path.display(), error.into())),
        }
    }
    if files.is_empty() {
        return Err(Error::unreadable(
            path.display(),
            "this folder has no files to read, besides any output",
        ));
    }
    Ok(files)
}
