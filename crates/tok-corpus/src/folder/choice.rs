//! Tells a data set from a folder of documents, and picks the files of each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::content::{self, Content, Format};
use super::saved;
use super::walk::Walk;
use crate::input::Input;
use crate::options::extension;
use crate::{Error, Layout, Options};

/// How the names start of what Spark, Hadoop and Delta Lake leave beside their output.
const JOB_FILES: [&str; 8] = [
    "_SUCCESS",
    "_temporary",
    "_committed_",
    "_started_",
    "_metadata",
    "_common_metadata",
    "_spark_metadata",
    "_delta_log",
];
/// The names, up to a dot or a dash, of the texts that describe a data set.
const DESCRIPTIONS: [&str; 7] =
    ["readme", "license", "licence", "copying", "notice", "citation", "changelog"];
/// The files in which datasets keeps its settings.
const SETTINGS: [&str; 5] =
    ["config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"];

/// The names, up to a dot or a dash, of a data set's files.
const SPLITS: [&str; 10] =
    ["train", "test", "valid", "validation", "dev", "eval", "data", "corpus", "part", "shard"];
const SCRIPTS: [&str; 3] = ["py", "sh", "ipynb"];
/// More than this make a folder of code.
const FEW_SCRIPTS: usize = 3;

struct Found {
    path: PathBuf,
    content: Content,
    /// Whether it is part of how a job wrote the folder, and so never data or a document.
    is_of_job: bool,
    /// Whether it would only describe a data set, as a README does.
    is_description: bool,
    /// Whether it or a folder above it starts with `_`, which pyarrow passes over.
    is_underscored: bool,
    is_named_as_split: bool,
    is_asked_for: bool,
}

/// The folder's files to read, in order.
pub(super) fn choose(walk: &Walk<'_>, options: &Options) -> Result<Vec<Input>, Error> {
    if options.has_first_defaults {
        let mut files = walk.files()?;
        files.retain(|file| !walk.within(file).iter().any(|name| name == "_SUCCESS"));
        return Ok(files.into_iter().map(Input::from).collect());
    }
    let tracked = examine(walk.files_not_ignored()?, walk, options);
    let has_documents = tracked.iter().any(Found::is_document);
    if has_documents && data_format(&tracked, options).is_none() {
        return Ok(documents(tracked, options));
    }
    // Data is often too large for git, so what git ignores may be just what is meant.
    let all = examine(walk.files()?, walk, options);
    match data_format(&all, options).or_else(|| data_format(&tracked, options)) {
        Some(format) => data(all, format, walk.root, options),
        None if tracked.iter().any(|file| file.content == Content::Text) => Ok(documents(tracked, options)),
        None => Ok(documents(all, options)),
    }
}

fn examine(files: Vec<PathBuf>, walk: &Walk<'_>, options: &Options) -> Vec<Found> {
    files.into_par_iter().map(|path| Found::new(path, walk, options)).collect()
}

impl Found {
    fn new(path: PathBuf, walk: &Walk<'_>, options: &Options) -> Self {
        let names = Vec::from_iter(walk.within(&path).iter().map(|name| name.to_string_lossy()));
        let name = names.last().map(|name| name.to_ascii_lowercase()).unwrap_or_default();
        let content = content::of(&path, options);
        let stem = name.split(['.', '-', '_']).next().unwrap_or_default();
        // Python's `_metadata.py` is a document, and a job's files have no ending.
        let is_of_job =
            |name: &str| !name.contains('.') && JOB_FILES.iter().any(|start| name.starts_with(start));
        let is_cached = name.starts_with("cache-") && name.ends_with(".arrow");
        Self {
            content,
            is_of_job: is_cached || names.iter().any(|name| is_of_job(name)),
            is_description: SETTINGS.contains(&&*name)
                || content == Content::Text && DESCRIPTIONS.contains(&stem),
            is_underscored: names.iter().any(|name| name.starts_with('_')),
            is_named_as_split: SPLITS.contains(&stem),
            is_asked_for: walk.is_asked_for(&path),
            path,
        }
    }

    /// Its format, if it could be part of a data set.
    fn format(&self) -> Option<Format> {
        match self.content {
            Content::Data(format) if !(self.is_of_job || self.is_description || self.is_underscored) => {
                Some(format)
            }
            _ => None,
        }
    }

    /// Whether it speaks for a folder of documents.
    fn is_document(&self) -> bool {
        self.content == Content::Text && !self.is_of_job && !self.is_description
    }
}

/// The format of the folder's data, if it is a data set. As in datasets, the commonest kind of file decides.
fn data_format(files: &[Found], options: &Options) -> Option<Format> {
    let mut formats = BTreeMap::<Format, usize>::new();
    let mut endings = BTreeMap::<String, usize>::new();
    for file in files {
        if let Some(format) = file.format() {
            *formats.entry(format).or_default() += 1;
        } else if file.is_document() {
            let name = file.path.file_name().unwrap_or_default().to_string_lossy();
            *endings.entry(extension(&name)).or_default() += 1;
        }
    }
    let (format, count) = formats.into_iter().max_by_key(|&(format, count)| (count, format))?;
    let data = || files.iter().filter(|file| file.format() == Some(format));
    let has_field = || data().any(|file| content::has_field(&file.path, options));
    let is_commonest = endings.values().all(|&documents| documents <= count);
    // A few scripts beside a train.jsonl only made it or load it.
    let is_split = data().any(|file| file.is_named_as_split);
    let scripts: usize = SCRIPTS.iter().filter_map(|ending| endings.get(*ending)).sum();
    let documents =
        endings.values().sum::<usize>() - if is_split && scripts <= FEW_SCRIPTS { scripts } else { 0 };
    let texts = files.iter().filter(|file| file.content == Content::Text && !file.is_of_job).count();
    let is_data_set = match format {
        Format::Parquet | Format::Arrow => is_commonest,
        // The user says that these files are texts like any other.
        _ if matches!(options.layout, Some(Layout::Text)) => false,
        // Records and tables often lie among documents, as samples. Unless they have the field, even a README counts.
        Format::Json if is_split => is_commonest || documents <= count,
        Format::Json => endings.is_empty() || documents <= count && has_field(),
        Format::Csv => texts < count || documents < count && has_field(),
    };
    is_data_set.then_some(format)
}

/// The files of a data set. Data in another format is kept if it has the field, so that no documents are lost.
fn data(files: Vec<Found>, format: Format, root: &Path, options: &Options) -> Result<Vec<Input>, Error> {
    let is_wanted = |file: &Found| match file.format() {
        Some(own) => own == format || file.is_asked_for || content::has_field(&file.path, options),
        None => file.is_asked_for && !file.is_of_job && !file.is_underscored,
    };
    let wanted = files.into_iter().filter(is_wanted).map(|file| file.path).collect();
    let wanted = if format == Format::Arrow { as_saved(wanted, root)? } else { wanted };
    Ok(wanted.into_iter().map(Input::from).collect())
}

/// In each folder that `save_to_disk` wrote, keeps the Arrow files that it lists, in its order.
fn as_saved(files: Vec<PathBuf>, root: &Path) -> Result<Vec<PathBuf>, Error> {
    let present: BTreeSet<&PathBuf> = files.iter().collect();
    let mut looked_at = BTreeSet::<&Path>::new();
    let mut saved_folders = BTreeSet::<&Path>::new();
    let mut kept = Vec::new();
    for file in &files {
        let folders = Vec::from_iter(file.ancestors().skip(1).take_while(|folder| folder.starts_with(root)));
        let mut is_in_saved = false;
        // The outermost comes first, since a `DatasetDict` speaks for its splits.
        for &folder in folders.iter().rev() {
            if !is_in_saved
                && looked_at.insert(folder)
                && let Some(listed) = saved::files_of(folder)?
            {
                saved_folders.insert(folder);
                kept.extend(listed.into_iter().filter(|file| present.contains(file)));
            }
            is_in_saved |= saved_folders.contains(folder);
        }
        if !is_in_saved || extension(&file.to_string_lossy()) != "arrow" {
            kept.push(file.clone());
        }
    }
    Ok(kept)
}

fn documents(files: Vec<Found>, options: &Options) -> Vec<Input> {
    // A README has no records to give.
    let are_records = !matches!(options.layout, None | Some(Layout::Text | Layout::Lines));
    let is_wanted = |file: &Found| {
        let is_unreadable = file.content == Content::Binary || are_records && file.is_description;
        !file.is_of_job && (file.is_asked_for || !is_unreadable)
    };
    files.into_iter().filter(is_wanted).map(|file| Input::among_documents(file.path)).collect()
}
