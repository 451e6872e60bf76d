//! Writes a folder that transformers' AutoTokenizer loads, and loses nothing of a model that is there already.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ahash::AHashMap;
use tok_files::{Draft, parent};
use tok_pipeline::spec::{AddedToken, Model, Spec};

use super::carried::GENERIC_CLASS;
use super::config::Config;
use super::contents::{self, Contents};
use super::metadata::{chat_template_files, chat_templates};
use super::names;
use crate::error::{Error, InFile, quoted};
use crate::format::Format;
use crate::json::{self, Batching, Host, Stages};
use crate::place::{Place, is_there};

/// A folder that is ready beside its place, and goes away unless it is [put there](Self::persist).
pub(crate) struct Staged<'a> {
    target: &'a Path,
    temporary: tempfile::TempDir,
    contents: Contents,
    /// The files in the target that hold an earlier vocabulary.
    stale: Vec<PathBuf>,
    note: Option<String>,
}

fn refusal(reason: String) -> Error {
    Error::Unwritable { format: Format::Folder, reason }
}

fn io_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Io { path: path.to_owned(), error }
}

/// The files that writing a folder may replace or remove.
pub(crate) fn files_replaced(target: &Path) -> Vec<PathBuf> {
    let configs = [names::CONFIG, names::SPECIAL_TOKENS, names::ADDED_TOKENS, names::CHAT_TEMPLATE];
    let mut files: Vec<_> = names::vocabularies().chain(configs).map(|name| target.join(name)).collect();
    let templates = chat_template_files(Place::Disk(target)).unwrap_or_default().into_values();
    files.extend(templates.filter(|file| file != names::CHAT_TEMPLATE).map(|file| target.join(file)));
    files
}

impl<'a> Staged<'a> {
    /// `spec` must be in tokenizer.json's terms.
    pub(crate) fn new(mut spec: Spec, target: &'a Path) -> Result<Self, Error> {
        // A tokenizer that can't be read is replaced like any other file.
        let earlier = super::read(Place::Disk(target), None).ok().map(|(earlier, _)| earlier);
        if earlier.as_ref().is_some_and(|earlier| earlier.format == Format::Tekken) {
            let tekken = target.join(names::TEKKEN);
            return Err(refusal(format!(
                "{} would be read in place of what is written; write to a new folder",
                tekken.display()
            )));
        }
        let mut batching = Batching::default();
        if let Some(earlier) = earlier.as_ref().filter(|earlier| is_edit(&spec, &earlier.spec, target)) {
            batching = Batching::of_file(&target.join(names::TOKENIZER));
            if spec.metadata.carried.is_none() {
                inherit(&mut spec, &earlier.spec, target)?;
            }
        }
        if spec.metadata.carried.is_none() {
            spec.name_roles();
        }
        refuse_lost_template(&spec, target)?;
        let note = keep_own_stages(&mut spec)?;

        let contents = contents::of(&spec, &batching, target)?;
        let has_same_model = earlier.is_some_and(|earlier| same_model(&spec.model, &earlier.spec.model));
        let others = names::vocabularies().filter(|name| !contents.contains_key(*name));
        let stale = others.map(|name| target.join(name)).filter(|path| !has_same_model && is_there(path));
        let stale = stale.collect();
        let temporary = stage(&contents, target).map_err(io_error(target))?;
        Ok(Self { target, temporary, contents, stale, note })
    }

    /// A folder that loads as the target will.
    pub(crate) fn path(&self) -> PathBuf {
        self.temporary.path().join("new")
    }

    /// A new folder appears whole. In one that is there, no file changes until all have been written.
    /// Returns a note on a change of class, and on each file that was removed.
    pub(crate) fn persist(self) -> Result<Vec<String>, Error> {
        if !self.target.is_dir() {
            fs::rename(self.path(), self.target).map_err(io_error(self.target))?;
            return Ok(Vec::from_iter(self.note));
        }
        for path in &self.stale {
            tok_files::check_writable(path).map_err(io_error(path))?;
        }
        let mut drafts = Vec::new();
        for (name, content) in &self.contents {
            let path = self.target.join(name);
            refuse_hub_cache(&path)?;
            let draft = draft(&path, content).map_err(io_error(&path))?;
            drafts.push((draft, path));
        }
        for (draft, path) in drafts {
            draft.commit().map_err(io_error(&path))?;
        }
        let remove = |path: &PathBuf| {
            fs::remove_file(path).map_err(io_error(path))?;
            Ok(format!("removed {}, which held the earlier vocabulary", path.display()))
        };
        self.note.iter().cloned().map(Ok).chain(self.stale.iter().map(remove)).collect()
    }
}

fn draft(path: &Path, content: &[u8]) -> io::Result<Draft> {
    fs::create_dir_all(parent(path))?;
    let mut draft = Draft::create(path)?;
    draft.write_all(content)?;
    draft.flush()?;
    Ok(draft)
}

fn stage(contents: &Contents, target: &Path) -> io::Result<tempfile::TempDir> {
    let within = if target.is_dir() { target } else { parent(target) };
    fs::create_dir_all(within)?;
    let temporary = tempfile::Builder::new().prefix(".tok-").tempdir_in(within)?;
    // One level down, so that it gets the usual permissions and not a temporary folder's.
    let folder = temporary.path().join("new");
    for (name, content) in contents {
        draft(&folder.join(name), content)?.commit()?;
    }
    // A model that is already there has a say in the class.
    if target.join(names::MODEL_CONFIG).is_file() {
        fs::copy(target.join(names::MODEL_CONFIG), folder.join(names::MODEL_CONFIG))?;
    }
    Ok(temporary)
}

/// Whether `new` is the tokenizer of the folder's own model, perhaps with more tokens. Any other just replaces `old`.
fn is_edit(new: &Spec, old: &Spec, target: &Path) -> bool {
    let vocab = new.model.vocab();
    if !old.model.vocab().iter().all(|(id, token)| vocab.token(id) == Some(token)) {
        return false;
    }
    let has_class = old.metadata.carried.as_ref().is_some_and(|carried| carried.class != GENERIC_CLASS);
    // A folder with nothing else may be an earlier result of the same job, with other tokens added.
    let continues_file = || {
        let file = crate::file::read(Place::Disk(target), &target.join(names::TOKENIZER), None);
        file.is_ok_and(|file| lacking(new, &file.spec).is_none() && same_stages(new, &file.spec))
    };
    has_class || is_there(&target.join(names::MODEL_CONFIG)) || continues_file()
}

/// An added token of `old` that `new` doesn't have under the same id.
fn lacking<'a>(new: &Spec, old: &'a Spec) -> Option<&'a AddedToken> {
    let ids: AHashMap<&str, u32> = new.added_tokens.iter().map(|token| (&*token.content, token.id)).collect();
    old.added_tokens.iter().find(|token| ids.get(&*token.content) != Some(&token.id))
}

fn same_stages(new: &Spec, old: &Spec) -> bool {
    Stages::of(new, Host::Native) == Stages::of(old, Host::Native)
}

fn same_model(new: &Model, old: &Model) -> bool {
    let has_same_merges = match (new, old) {
        (Model::Bpe { merges: new, .. }, Model::Bpe { merges: old, .. }) => new == old,
        _ => true,
    };
    has_same_merges && new.vocab().iter().eq(old.vocab().iter())
}

/// A tokenizer from one of the folder's files knows nothing of the others, and takes on what they say.
fn inherit(spec: &mut Spec, old: &Spec, target: &Path) -> Result<(), Error> {
    let conflict = |what: String| {
        refusal(format!(
            "{} holds this model with {what}; start from that folder, or write to a new one",
            target.display()
        ))
    };
    if let Some(token) = lacking(spec, old) {
        return Err(conflict(format!("the token {} as id {}", quoted(&token.content), token.id)));
    }
    if !same_stages(spec, old) {
        return Err(conflict("other stages or another template".into()));
    }
    let mut metadata = old.metadata.clone();
    for (role, token) in &spec.metadata.roles {
        let theirs = metadata.roles.entry(role.clone()).or_insert_with(|| token.clone());
        if theirs != token {
            return Err(conflict(format!("{} as its {role}", quoted(theirs))));
        }
    }
    metadata.chat_templates.append(&mut spec.metadata.chat_templates);
    spec.metadata = metadata;
    Ok(())
}

/// Left in place, such a template would be taken for this tokenizer's. Replaced, it would be lost.
fn refuse_lost_template(spec: &Spec, target: &Path) -> Result<(), Error> {
    let config = Config::read(Place::Disk(target), names::CONFIG);
    let found = config.and_then(|config| chat_templates(Place::Disk(target), &config)).unwrap_or_default();
    match found.iter().find(|template| !spec.metadata.chat_templates.contains_key(&template.name)) {
        Some(lost) => Err(refusal(format!(
            "{} has another tokenizer's chat template; remove it first, or write to a new folder",
            target.join(&lost.file).display()
        ))),
        None => Ok(()),
    }
}

/// Whether a path names one of a model's own files, such as its config, in a folder that holds a tokenizer.
pub(crate) fn is_part_of_model(path: &Path) -> bool {
    let has = |name| is_there(&parent(path).join(name));
    is_reserved(path) && (has(names::CONFIG) || has(names::MODEL_CONFIG))
}

/// Whether a model's folder has a use of its own for a file of this name, as it has for config.json.
pub fn is_reserved(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(names::is_reserved)
}

/// transformers gives a known class that class's usual stages, and so would drop those that keep an added `señor`
/// from being read as bytes. Only the generic class keeps them. Returns a note if the class had to change.
fn keep_own_stages(spec: &mut Spec) -> Result<Option<String>, Error> {
    let is_needed = json::needs_guards(spec);
    let carried =
        spec.metadata.carried.as_mut().filter(|carried| is_needed && carried.class != GENERIC_CLASS);
    let Some(carried) = carried else { return Ok(None) };
    let reason = format!("{} would read an added token's letters, such as ñ, as bytes", carried.class);
    if !carried.companions.is_empty() {
        return Err(refusal(format!(
            "{reason}, and the model's processor needs that class; write .json or .tok"
        )));
    }
    carried.class = GENERIC_CLASS.to_owned();
    Ok(Some(format!("the class is now {GENERIC_CLASS}, since {reason}")))
}

/// A change there would change the published model for every program that loads it by name.
pub(crate) fn refuse_hub_cache(path: &Path) -> Result<(), Error> {
    let destination =
        tok_files::destination(path).map_err(|error| Error::Io { path: path.to_owned(), error })?;
    let is_of_model =
        |folder: &Path| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("models--"));
    let is_cache = |folder: &Path| {
        (folder.ends_with("blobs") || folder.ends_with("snapshots"))
            && folder.parent().is_some_and(is_of_model)
    };
    if destination.ancestors().any(is_cache) {
        let reason =
            format!("it leads into the hub's cache, at {}; write somewhere else", destination.display());
        return Err(reason).in_file(path);
    }
    Ok(())
}
