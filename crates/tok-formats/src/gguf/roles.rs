//! The special tokens of a GGUF file, and its template.

use tok_pipeline::spec::{Part, Template};

use super::header::Header;
use super::tokens::Tokens;
use crate::error::Fault;

/// The ids that have a role, and which of them go around a text. Each kind has defaults, and the file overrules them.
#[derive(Default)]
pub(super) struct Roles {
    pub(super) bos: Option<u32>,
    pub(super) eos: Option<u32>,
    pub(super) unk: Option<u32>,
    pub(super) sep: Option<u32>,
    pub(super) pad: Option<u32>,
    pub(super) mask: Option<u32>,
    pub(super) add_bos: bool,
    pub(super) add_eos: bool,
    pub(super) add_sep: bool,
}

impl Roles {
    pub(super) fn overruled(self, header: &Header, tokens: &Tokens) -> Result<Self, Fault> {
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
    pub(super) fn template(&self) -> Result<Template, Fault> {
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
