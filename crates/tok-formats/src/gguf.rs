//! The tokenizer in a GGUF file, as llama.cpp runs it.

mod bpe;
mod header;
mod pieces;
mod pre_tokenizers;
mod roles;
mod tokens;
mod wordpiece;

use std::io::Read;

use tok_pipeline::spec::Spec;

use self::header::Header;
use self::roles::Roles;
use self::tokens::Tokens;
use crate::error::{PatternFault, quoted};

pub(crate) const MAGIC: &[u8] = b"GGUF";
pub(crate) const NO_TOKENIZER: &str =
    "the GGUF file holds no tokenizer; of a model in several files, give the first or their folder";

pub(crate) fn read(file: impl Read, pattern: Option<&str>) -> Result<Spec, PatternFault> {
    let header = Header::read(file)?;
    let kind = header.text("tokenizer.ggml.model")?.filter(|kind| !matches!(*kind, "none" | "no_vocab"));
    let kind = kind.ok_or(NO_TOKENIZER)?;
    let tokens = Tokens::read(&header)?;
    let (mut spec, roles) = match kind {
        "gpt2" => bpe::read(&header, &tokens, header.text("tokenizer.ggml.pre")?.unwrap_or(""), pattern)?,
        "gemma4" => bpe::read(&header, &tokens, kind, pattern)?,
        "llama" => pieces::read_bpe(&header, &tokens)?,
        "t5" => pieces::read_unigram(&header, &tokens)?,
        "bert" => wordpiece::read(&header, &tokens)?,
        _ => {
            return Err(format!(
                "the kind of tokenizer {} is not supported, only gpt2, gemma4, llama, t5 and bert",
                quoted(kind)
            )
            .into());
        }
    };
    spec.added_tokens = tokens.added;

    let Roles { bos, eos, unk, sep, pad, mask, .. } = roles;
    let first = if kind == "bert" { "cls" } else { "bos" };
    for (role, id) in [(first, bos), ("eos", eos), ("unk", unk), ("sep", sep), ("pad", pad), ("mask", mask)] {
        if let Some(token) = id.and_then(|id| spec.model.vocab().token(id).or(tokens.vocab.token(id))) {
            spec.metadata.roles.insert(format!("{role}_token"), String::from_utf8_lossy(token).into_owned());
        }
    }
    spec.metadata.pad_id = pad;
    if let Some(architecture) = header.text("general.architecture")? {
        let length = header.number(&format!("{architecture}.context_length"))?;
        spec.metadata.max_length = length.and_then(|len| len.try_into().ok()).filter(|&len| len > 0);
    }
    for key in header.keys() {
        let name = match key {
            "tokenizer.chat_template" => Some("default"),
            _ => key.strip_prefix("tokenizer.chat_template."),
        };
        if let Some(name) = name {
            spec.metadata.chat_templates.extend(header.text(key)?.map(|text| (name.into(), text.into())));
        }
    }
    Ok(spec)
}
