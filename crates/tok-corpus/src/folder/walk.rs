//! Finds a folder's files, as far as their names decide that.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, Match, WalkBuilder};

use crate::{Error, Options};

pub(super) struct Walk<'a> {
    pub root: &'a Path,
    except: Option<PathBuf>,
    include: Gitignore,
    exclude: Gitignore,
}

impl<'a> Walk<'a> {
    pub fn new(root: &'a Path, options: &Options, except: Option<&Path>) -> Result<Self, Error> {
        Ok(Self {
            root,
            except: except.and_then(|folder| fs::canonicalize(folder).ok()),
            include: patterns(&options.include)?,
            exclude: patterns(&options.exclude)?,
        })
    }

    /// The files that the user's patterns leave, with those that git ignores.
    pub fn files(&self) -> Result<Vec<PathBuf>, Error> {
        self.collect(&self.builder(&self.exclude))
    }

    /// The same, without those that git ignores. The user's own git settings don't count, so that a folder gives the
    /// same files to everyone.
    pub fn files_not_ignored(&self) -> Result<Vec<PathBuf>, Error> {
        let root = fs::canonicalize(self.root).map_err(|error| Error::io(self.root.display(), error))?;
        // The rules above the folder count up to the repository's top. With no repository, only those inside do.
        let is_in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
        let mut builder = self.builder(&self.exclude);
        builder.git_ignore(true).git_exclude(true).parents(is_in_repository).require_git(is_in_repository);
        self.collect(&builder)
    }

    /// Every file that isn't hidden, to tell which were passed over. Nothing here is read, so faults don't matter.
    pub fn everything(&self) -> Vec<PathBuf> {
        let entries = self.builder(&Gitignore::empty()).follow_links(false).build().flatten();
        let is_file = |entry: &DirEntry| {
            entry
                .file_type()
                .is_some_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file())
        };
        entries.filter(is_file).map(DirEntry::into_path).collect()
    }

    /// Whether a pattern to include spells out this file's name or its ending, as `*.md` does and `data/*` doesn't.
    pub fn is_asked_for(&self, file: &Path) -> bool {
        match self.include.matched(self.within(file), false) {
            Match::Ignore(pattern) => !pattern.original().ends_with('*'),
            _ => false,
        }
    }

    /// The path below the folder.
    pub fn within<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.root).unwrap_or(path)
    }

    fn builder(&self, exclude: &Gitignore) -> WalkBuilder {
        let (root, except, exclude) = (self.root.to_owned(), self.except.clone(), exclude.clone());
        // The crate takes the name `-` for standard input.
        let mut builder = WalkBuilder::new(if root == Path::new("-") { Path::new("-/") } else { self.root });
        builder.standard_filters(false).follow_links(true).sort_by_file_name(OsStr::cmp);
        builder.filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_excepted = is_folder && except.is_some() && fs::canonicalize(entry.path()).ok() == except;
            let within = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            !is_hidden(entry.path()) && !is_excepted && !exclude.matched(within, is_folder).is_ignore()
        });
        builder
    }

    fn collect(&self, builder: &WalkBuilder) -> Result<Vec<PathBuf>, Error> {
        if self.except.is_some() && fs::canonicalize(self.root).ok() == self.except {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        for entry in builder.build() {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    files.push(entry.into_path())
                }
                Ok(_) => {}
                Err(error) if self.is_harmless(&error) => {}
                Err(error) => {
                    let kind = error.io_error().map_or(io::ErrorKind::Other, io::Error::kind);
                    return Err(Error::io(self.root.display(), io::Error::new(kind, error)));
                }
            }
        }
        files.retain(|file| self.is_included(file));
        Ok(files)
    }

    fn is_included(&self, file: &Path) -> bool {
        self.include.is_empty()
            || self.include.matched_path_or_any_parents(self.within(file), false).is_ignore()
    }

    /// Whether the fault is in a .gitignore file, or in a link that wouldn't be read. Editors leave hidden links that
    /// lead nowhere.
    fn is_harmless(&self, error: &ignore::Error) -> bool {
        match error {
            ignore::Error::Partial(errors) => errors.iter().all(|error| self.is_harmless(error)),
            ignore::Error::WithDepth { err, .. } => self.is_harmless(err),
            ignore::Error::WithPath { path, .. } | ignore::Error::Loop { child: path, .. } => {
                let is_unwanted =
                    is_hidden(path) || self.exclude.matched(self.within(path), false).is_ignore();
                is_unwanted && path != self.root
            }
            _ => false,
        }
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// A matcher that "ignores" the paths below a folder that the patterns name.
fn patterns(globs: &[String]) -> Result<Gitignore, Error> {
    let malformed = |error: ignore::Error| Error::Options(error.to_string());
    let mut builder = GitignoreBuilder::new(".");
    for glob in globs {
        let anchored = glob.strip_prefix("./").map(|rest| format!("/{rest}"));
        builder.add_line(None, anchored.as_ref().unwrap_or(glob)).map_err(malformed)?;
    }
    builder.build().map_err(malformed)
}
