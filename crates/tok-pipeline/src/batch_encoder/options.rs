//! How a batch is shaped.

use tok_batch::{Side, Template, Truncation, Width};

use crate::EncodeOptions;

/// The options of a [`BatchEncoder`](super::BatchEncoder).
///
/// By default it uses the tokenizer's own template, maximum length, pad id and sides, and pads to a
/// window's longest row. A fixed width that the tokenizer's file stores is never applied.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BatchOptions {
    pub(super) encode: EncodeOptions,
    pub(super) template: Option<Template>,
    pub(super) max_length: Option<usize>,
    pub(super) truncation: Option<Truncation>,
    pub(super) pad_id: Option<u32>,
    pub(super) side: Option<Side>,
    pub(super) width: Width,
    pub(super) type_ids: bool,
    pub(super) position_ids: bool,
    pub(super) origins: bool,
}

impl BatchOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How each text is encoded, and whether the tokenizer's template adds its special tokens.
    pub fn encode(self, encode: EncodeOptions) -> Self {
        Self { encode, ..self }
    }

    /// A template to use in place of the tokenizer's.
    pub fn template(self, template: Template) -> Self {
        Self { template: Some(template), ..self }
    }

    /// Cuts rows to this many tokens, special tokens included, on the tokenizer's own side. `usize::MAX` never cuts.
    pub fn max_length(self, max_length: usize) -> Self {
        Self { max_length: Some(max_length), truncation: None, ..self }
    }

    /// A maximum length with its side, pair strategy and overflow.
    pub fn truncation(self, truncation: Truncation) -> Self {
        Self { truncation: Some(truncation), ..self }
    }

    /// The id of padded cells.
    pub fn pad_id(self, pad_id: u32) -> Self {
        Self { pad_id: Some(pad_id), ..self }
    }

    /// Where the padding goes.
    pub fn pad_side(self, side: Side) -> Self {
        Self { side: Some(side), ..self }
    }

    /// How wide to pad.
    pub fn width(self, width: Width) -> Self {
        Self { width, ..self }
    }

    /// Whether to fill [`Batch::type_ids`](super::Batch::type_ids).
    pub fn type_ids(self, type_ids: bool) -> Self {
        Self { type_ids, ..self }
    }

    /// Whether to fill [`Batch::position_ids`](super::Batch::position_ids).
    pub fn position_ids(self, position_ids: bool) -> Self {
        Self { position_ids, ..self }
    }

    /// Whether [`encode_inputs`](super::BatchEncoder::encode_inputs) keeps where each token came from.
    pub fn origins(self, origins: bool) -> Self {
        Self { origins, ..self }
    }
}
