//! NLTK's `punkt_tab` data: a folder of four lists for each language.

use std::env;
use std::path::{Path, PathBuf};

use ahash::{AHashMap, AHashSet};

use super::Punkt;
use crate::Error;

const ABBREVIATIONS: &str = "abbrev_types.txt";

/// Reads each line that isn't empty with `parse`.
fn read<T, C: FromIterator<T>>(folder: &Path, name: &str, parse: fn(&str) -> Option<T>) -> Result<C, Error> {
    let path = folder.join(name);
    let fault = |reason| Error::Rule { place: path.display().to_string(), reason };
    let text = std::fs::read_to_string(&path).map_err(|error| fault(error.to_string()))?;
    let lines = text.trim_start_matches('\u{FEFF}').lines().zip(1..).filter(|(line, _)| !line.is_empty());
    let wrong =
        |number| fault(format!("line {number} hasn't the two fields of that list, with a tab between"));
    lines.map(|(line, number)| parse(line).ok_or_else(|| wrong(number))).collect()
}

/// Where NLTK looks for its data, in its order. `prefix` is Python's `sys.prefix`.
fn usual_folders(prefix: Option<&Path>) -> impl Iterator<Item = PathBuf> {
    let named = Vec::from_iter(env::var_os("NLTK_DATA").iter().flat_map(env::split_paths));
    let active = || env::var_os("VIRTUAL_ENV").or(env::var_os("CONDA_PREFIX")).map(PathBuf::from);
    let prefix = prefix.map(PathBuf::from).or_else(active);
    let in_prefix = prefix.into_iter().flat_map(|prefix| ["", "share", "lib"].map(|part| prefix.join(part)));
    let system: &[&str] = if cfg!(windows) {
        &["C:\\", "D:\\", "E:\\"]
    } else {
        &["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    };
    let parents =
        env::home_dir().into_iter().chain(in_prefix).chain(env::var_os("APPDATA").map(PathBuf::from));
    named.into_iter().chain(parents.chain(system.iter().map(PathBuf::from)).map(|it| it.join("nltk_data")))
}

/// A language's folder in the given one, which may be `nltk_data` or `punkt_tab`, or else in NLTK's usual ones.
pub(in crate::words) fn find(given: Option<&Path>, prefix: Option<&Path>, language: &str) -> Option<PathBuf> {
    let in_data = |data: &Path| data.join("tokenizers/punkt_tab").join(language);
    let has_model = |folder: &PathBuf| folder.join(ABBREVIATIONS).is_file();
    match given {
        Some(given) => [given.join(language), in_data(given)].into_iter().find(has_model),
        None => usual_folders(prefix).map(|data| in_data(&data)).find(has_model),
    }
}

impl Punkt {
    /// Reads one language's folder of NLTK's `punkt_tab`, such as `nltk_data/tokenizers/punkt_tab/german`.
    ///
    /// # Errors
    ///
    /// [`Error::Rule`] if one of its four files is missing or malformed.
    pub(crate) fn from_folder(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let (folder, word) = (folder.as_ref(), |line: &str| Some(line.to_owned()));
        let abbreviations = read(folder, ABBREVIATIONS, word)?;
        let pairs: Vec<(String, String)> = read(folder, "collocations.tab", |line| {
            line.split_once('\t').map(|(a, b)| (a.into(), b.into()))
        })?;
        let mut collocations = AHashMap::<_, AHashSet<_>>::new();
        for (first, second) in pairs {
            collocations.entry(first).or_default().insert(second);
        }
        let cases = read(folder, "ortho_context.tab", |line| {
            line.split_once('\t')
                .and_then(|(word, flags)| Some((word.to_owned(), flags.trim().parse().ok()?)))
        })?;
        Ok(Self { abbreviations, collocations, starters: read(folder, "sent_starters.txt", word)?, cases })
    }
}
