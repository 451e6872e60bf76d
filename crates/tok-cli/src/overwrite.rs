//! Keeps a command from writing over what it reads.
//!
//! Files are compared by identity, so no link or other spelling of a name gets past. The outputs are noted once, at
//! the start, and whatever opens a file to read it asks here.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail, ensure};
use clap::ArgMatches;
use same_file::Handle;

use crate::exit::Usage;

/// The arguments that name an output.
const OUTPUTS: [&str; 4] = ["out", "html", "target", "map"];
/// The data is checked as it is listed. A tokenizer that is converted or extended may replace itself.
const NOT_CHECKED_HERE: [&str; 3] = ["files", "source", "extend"];
/// How the files in a model's folder start or end that are part of the model.
const MODEL_STARTS: [&str; 9] = [
    "tokenizer",
    "vocab.",
    "merges.",
    "special_tokens",
    "added_tokens",
    "config.",
    "generation_config",
    "chat_template",
    "tekken",
];
const MODEL_ENDS: [&str; 6] = [".model", ".spm", ".tiktoken", ".gguf", ".safetensors", ".index.json"];

/// The outputs that are regular files already.
struct Outputs {
    replaced: Vec<Handle>,
    stdout: Option<Handle>,
}

static WATCHED: OnceLock<Outputs> = OnceLock::new();

/// Notes a command's outputs, and checks them and the files that its options name.
pub fn watch(matches: &ArgMatches) -> Result<()> {
    let nested = std::iter::successors(Some(matches), |outer| Some(outer.subcommand()?.1));
    let Some(matches) = nested.last() else { return Ok(()) };
    let values = |id: &str| matches.try_get_raw(id).ok().flatten().into_iter().flatten().map(Path::new);
    let mut replaced = Vec::new();
    for path in OUTPUTS.into_iter().flat_map(values) {
        let is_read_only =
            fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().readonly());
        ensure!(!is_read_only, "{}: it is read-only", path.display());
        replaced.extend(identity(path));
    }
    WATCHED.get_or_init(|| Outputs { replaced, stdout: Handle::stdout().ok().filter(is_regular) });

    let ids = matches
        .ids()
        .map(clap::Id::as_str)
        .filter(|id| !OUTPUTS.contains(id) && !NOT_CHECKED_HERE.contains(id));
    let is_path =
        |id: &&str| matches.try_get_one::<PathBuf>(id).is_ok() || matches!(*id, "tokenizer" | "model");
    for path in ids.filter(is_path).flat_map(values) {
        check(path, false)?;
        let files = fs::read_dir(path).into_iter().flatten().flatten();
        files
            .filter(|file| is_of_model(&file.file_name()))
            .try_for_each(|file| check(&file.path(), false))?;
    }
    Ok(())
}

/// Refuses to read an output; `-` is standard input. With `may_replace`, `-o` can name the file, since it stays as it
/// is until all has been read.
pub fn check(path: &Path, may_replace: bool) -> Result<()> {
    let Some(outputs) = WATCHED.get().filter(|it| it.stdout.is_some() || !it.replaced.is_empty()) else {
        return Ok(());
    };
    let Some(input) = identity(path) else { return Ok(()) };
    let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
    if outputs.stdout.as_ref() == Some(&input) {
        bail!(Usage(format!("{name} is both an input and standard output; write to another file")));
    }
    if !may_replace && outputs.replaced.contains(&input) {
        bail!(Usage(format!("{name} is an input, and the output would replace it; write to another file")));
    }
    Ok(())
}

/// The input that the output will replace, if there is one and it has a name.
pub fn replaced_among(inputs: &[PathBuf]) -> Option<&Path> {
    let replaced = &WATCHED.get().filter(|outputs| !outputs.replaced.is_empty())?.replaced;
    let found = inputs.iter().find(|path| identity(path).is_some_and(|input| replaced.contains(&input)))?;
    Some(if found == "-" { Path::new("/dev/stdin") } else { found })
}

/// Only regular files count. A terminal is rightly both input and output, and opening a pipe would wait.
fn identity(path: &Path) -> Option<Handle> {
    if path == "-" {
        return Handle::stdin().ok().filter(is_regular);
    }
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

fn is_regular(handle: &Handle) -> bool {
    handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file())
}

fn is_of_model(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    MODEL_STARTS.iter().any(|start| name.starts_with(start))
        || MODEL_ENDS.iter().any(|end| name.ends_with(end))
}
