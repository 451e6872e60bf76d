//! Writes a folder that transformers' AutoTokenizer loads.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde_json::{Map, Value, json};
use tok_pipeline::spec::Spec;

use super::metadata::{chat_template_files, side_name};
use super::names;
use super::tokens::ROLES;
use crate::atomic::{parent, write_whole};
use crate::error::{Error, Fault, quoted};
use crate::format::Format;
use crate::json::{self, AddedTokenJson};

/// A folder that is ready beside its place, and goes away unless it is [put there](Self::persist).
pub(crate) struct Staged<'a> {
    target: &'a Path,
    temporary: tempfile::TempDir,
    files: Vec<String>,
}

impl<'a> Staged<'a> {
    /// `spec` must be in tokenizer.json's terms.
    pub(crate) fn new(spec: Spec, target: &'a Path) -> Result<Self, Error> {
        let unwritable = |reason| Error::Unwritable { format: Format::Folder, reason };
        let files = files(spec).map_err(unwritable)?;
        if let Some(stale) = chat_template_files(target)?.into_values().find(|file| !files.contains_key(file))
        {
            let stale = target.join(stale);
            return Err(unwritable(format!(
                "{} is another tokenizer's chat template; remove it first",
                stale.display()
            )));
        }
        let stage = || {
            let within = if target.is_dir() { target } else { parent(target) };
            fs::create_dir_all(within)?;
            let temporary = tempfile::tempdir_in(within)?;
            // One level down, so that it gets the usual permissions and not a temporary folder's.
            let folder = temporary.path().join("new");
            for (name, content) in &files {
                fs::create_dir_all(parent(&folder.join(name)))?;
                write_whole(&folder.join(name), &content[..])?;
            }
            // A model that is already there has a say in the class.
            if target.join(names::MODEL_CONFIG).is_file() {
                fs::copy(target.join(names::MODEL_CONFIG), folder.join(names::MODEL_CONFIG))?;
            }
            Ok(temporary)
        };
        let temporary = stage().map_err(|error| Error::Io { path: target.to_owned(), error })?;
        Ok(Self { target, temporary, files: files.into_keys().collect() })
    }

    pub(crate) fn path(&self) -> std::path::PathBuf {
        self.temporary.path().join("new")
    }

    /// A new folder appears whole. In one that is there, each file does, and other files are left alone.
    pub(crate) fn persist(self) -> io::Result<()> {
        if !self.target.is_dir() {
            return fs::rename(self.path(), self.target);
        }
        self.files.iter().try_for_each(|name| {
            fs::create_dir_all(parent(&self.target.join(name)))?;
            fs::rename(self.path().join(name), self.target.join(name))
        })
    }
}

fn files(mut spec: Spec) -> Result<BTreeMap<String, Vec<u8>>, Fault> {
    spec.name_roles();
    let mut files = BTreeMap::from([
        (names::TOKENIZER.into(), json::write(&spec)?),
        (names::CONFIG.into(), format!("{:#}\n", Value::Object(config(&spec))).into_bytes()),
    ]);
    for (name, template) in spec.metadata.chat_templates {
        let file = match &*name {
            "default" => names::CHAT_TEMPLATE.into(),
            _ if name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c)) => {
                format!("{}/{name}.jinja", names::MORE_CHAT_TEMPLATES)
            }
            _ => return Err(format!("the chat template's name {} can't be a file's", quoted(&name))),
        };
        files.insert(file, template.into_bytes());
    }
    Ok(files)
}

/// In the terms that transformers 4 and 5 both read.
fn config(spec: &Spec) -> Map<String, Value> {
    let metadata = &spec.metadata;
    let mut roles = metadata.roles.clone();
    roles.retain(|_, token| spec.token_id(token).is_some());
    // Naming a token makes it match in text, so only one that already does can stand for the pad id.
    if let Some(pad) = spec.added_tokens.iter().find(|token| Some(token.id) == metadata.pad_id) {
        roles.insert("pad_token".into(), pad.content.clone());
    }
    let type_ids = spec.takes_type_ids().then_some("token_type_ids");
    let (usual, own): (BTreeMap<_, _>, BTreeMap<_, _>) =
        roles.into_iter().partition(|(role, _)| ROLES.contains(&&**role));

    // With this list there, older files that the folder may hold are not read.
    let added = spec.added_tokens.iter().map(|token| {
        let mut fields = json!(AddedTokenJson::of(token));
        fields.as_object_mut().map(|fields| fields.remove("id"));
        (token.id.to_string(), fields)
    });
    let fields = [
        ("tokenizer_class", json!("PreTrainedTokenizerFast")),
        ("added_tokens_decoder", added.collect()),
        ("additional_special_tokens", json!(metadata.extra_special_tokens)),
        ("extra_special_tokens", json!(own)),
        ("model_input_names", ["input_ids"].into_iter().chain(type_ids).chain(["attention_mask"]).collect()),
        ("padding_side", side_name(metadata.pad_side).into()),
        ("truncation_side", side_name(metadata.truncate_side).into()),
    ];
    let length = metadata.max_length.map(|length| ("model_max_length", length.into()));
    let fields = fields.into_iter().chain(length).map(|(key, value)| (key.into(), value));
    fields.chain(usual.into_iter().map(|(role, token)| (role, token.into()))).collect()
}
