//! The tokenizer in a GGUF file, as llama.cpp runs it.

mod bpe;
mod header;
mod pieces;
mod pre_tokenizers;
mod tokens;
mod wordpiece;

use std::io::Read;

use tok_pipeline::spec::{Behavior, Part, Pattern, Spec, Splitter, Template};

use self::header::Header;
use self::tokens::Tokens;
use crate::error::{Fault, PatternFault, quoted};

pub(crate) const MAGIC: &[u8] = b"GGUF";
pub(crate) const NO_TOKENIZER: &str =
    "the GGUF file holds no tokenizer; of a model in several files, give the first or their folder";

/// The ids that have a role, and which of them go around a text. Each kind has defaults, and the file overrules them.
#[derive(Default)]
struct Roles {
    bos: Option<u32>,
    eos: Option<u32>,
    unk: Option<u32>,
    sep: Option<u32>,
    pad: Option<u32>,
    mask: Option<u32>,
    add_bos: bool,
    add_eos: bool,
    add_sep: bool,
}

impl Roles {
    fn overruled(self, header: &Header, tokens: &Tokens) -> Result<Self, Fault> {
        let id = |name: &str, default: Option<u32>| {
            let stated = header.number(&format!("tokenizer.ggml.{name}_token_id"))?;
            let mut ids = stated.into_iter().chain(default.map(u64::from));
            Ok::<_, Fault>(ids.find(|&id| id < tokens.vocab.len() as u64).map(|id| id as u32))
        };
        let adds = |name: &str| header.flag(&format!("tokenizer.ggml.add_{name}_token"));
        Ok(Self {
            bos: id("bos", self.bos)?,
            eos: id("eos", self.eos)?,
            unk: id("unknown", self.unk)?,
            // The format spells it so.
            sep: id("seperator", self.sep)?,
            pad: id("padding", self.pad)?,
            mask: id("mask", self.mask)?,
            add_bos: adds("bos")?.unwrap_or(self.add_bos),
            add_eos: adds("eos")?.unwrap_or(self.add_eos),
            add_sep: adds("sep")?.unwrap_or(self.add_sep),
        })
    }

    /// A pair is laid out as llama.cpp's reranker does it.
    fn template(&self) -> Result<Template, Fault> {
        let part = |adds: bool, id: Option<u32>, name: &str| match (adds, id) {
            (true, None) => Err(format!("the file asks for a {name} token, and names none")),
            _ => Ok(id.filter(|_| adds).map(|id| Part::Special { id, type_id: 0 })),
        };
        let (bos, eos) = (part(self.add_bos, self.bos, "bos")?, part(self.add_eos, self.eos, "eos")?);
        let sep = part(self.add_sep && self.sep.is_some(), self.sep, "sep")?;
        let (first, second) = (Some(Part::First { type_id: 0 }), Some(Part::Second { type_id: 0 }));
        let parts = |parts: &[Option<Part>]| parts.iter().flatten().copied().collect();
        Ok(Template::new(parts(&[bos, first, eos]), parts(&[bos, first, eos, sep, second, eos])))
    }
}

fn split(regex: &str, behavior: Behavior) -> Splitter {
    Splitter::Pattern { pattern: Pattern::Regex(regex.into()), behavior, invert: false }
}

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
