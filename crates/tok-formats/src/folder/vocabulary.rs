//! Which of a folder's files holds its vocabulary.

use std::path::PathBuf;

use tok_pipeline::spec::Model;

use super::choice::Choice;
use super::classes::Stages;
use super::names;
use crate::error::{Error, InFile};
use crate::file::{self, files_with, only_file};
use crate::format::Format;
use crate::parsed::Parsed;
use crate::place::Place;
use crate::{gguf, known, native};

/// The file, and what it holds.
pub(super) fn read(
    folder: Place<'_>,
    choice: &Choice,
    pattern: Option<&str>,
) -> Result<(PathBuf, Parsed), Error> {
    let Some(path) = by_name(folder, choice) else { return only_gguf(folder, pattern) };
    let parsed = file::read(folder, &path, pattern);
    if let Some(code) = &choice.own_code
        && !parsed.as_ref().is_ok_and(needs_no_code)
    {
        let alone = Some(folder.join(names::TOKENIZER)).filter(|it| folder.has(it)).unwrap_or(path);
        let reason = format!(
            "its ids are decided by code of its own ({code}), which tok doesn't run; \
             give {} alone for that file's ids",
            alone.display()
        );
        return Err(reason).in_file(folder.name());
    }
    Ok((path, parsed?))
}

/// Whether the file says everything itself, or is one whose model's code we know.
fn needs_no_code(parsed: &Parsed) -> bool {
    match &parsed.spec.model {
        _ if parsed.format == Format::Native => true,
        Model::Ranks(vocab) => known::stands_for_own_code(vocab),
        _ => false,
    }
}

/// The file that the model's makers use, or else one that says all, or else the class's own, or else any.
fn by_name(folder: Place<'_>, choice: &Choice) -> Option<PathBuf> {
    let makers = [(choice.own_code.is_some(), names::RANKS), (choice.may_be_mistral, names::TEKKEN)];
    let makers = makers.into_iter().filter_map(|(applies, name)| applies.then_some(name));
    let complete = names::MAIN.into_iter().take(2);
    let own = match choice.class.stages {
        Stages::Bert => "vocab.txt",
        Stages::Generic | Stages::Llama | Stages::Gemma => "tokenizer.model",
        Stages::Albert | Stages::XlNet | Stages::T5 => "spiece.model",
        Stages::XlmRoberta | Stages::Camembert => "sentencepiece.bpe.model",
        Stages::DebertaV2 => "spm.model",
        _ => "vocab.json",
    };
    let mut paths = makers.chain(complete).chain([own]).chain(names::MAIN).map(|name| folder.join(name));
    paths.find(|path| folder.has(path)).or_else(|| only_file(folder, &["tok", "model", "spm", "tiktoken"]))
}

/// The tokenizer that the folder's GGUF files share. The later parts of a split model hold none, nor does a
/// projector such as `mmproj`, and a model's quantizations all hold the same.
fn only_gguf(folder: Place<'_>, pattern: Option<&str>) -> Result<(PathBuf, Parsed), Error> {
    let mut found: Option<(PathBuf, Parsed)> = None;
    for path in files_with(folder, &["gguf"]) {
        let parsed = match file::read(folder, &path, pattern) {
            Err(Error::Invalid { reason, .. }) if reason == gguf::NO_TOKENIZER => continue,
            parsed => parsed?,
        };
        let Some((first, earlier)) = &found else {
            found = Some((path, parsed));
            continue;
        };
        let is_same = native::lasting_part(&earlier.spec) == native::lasting_part(&parsed.spec);
        if !is_same || earlier.spec.metadata != parsed.spec.metadata {
            let (first, second) = (first.display(), path.display());
            return Err(format!("{first} and {second} hold different tokenizers; give one of them"))
                .in_file(folder.name());
        }
    }
    found.ok_or_else(|| Error::NotFound {
        name: folder.name().display().to_string(),
        reason: format!("the folder has none of {}, and no GGUF file that holds one", names::MAIN.join(", ")),
    })
}
