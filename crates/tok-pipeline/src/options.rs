//! The options of a call. A tokenizer has no settings of its own.

use std::hash::{BuildHasher, RandomState};

/// How to encode. The default is what the model was trained with.
#[derive(Clone, Debug)]
pub struct EncodeOptions {
    pub(crate) template: bool,
    pub(crate) trusted: bool,
    pub(crate) markers: Vec<u32>,
    pub(crate) has_chat_markers: bool,
    pub(crate) sampling: Option<Sampling>,
}

impl EncodeOptions {
    /// With the template, and with special tokens matched in the text.
    pub const fn new() -> Self {
        Self { template: true, trusted: true, markers: Vec::new(), has_chat_markers: true, sampling: None }
    }

    /// Whether to add the template's special tokens, such as `[CLS]` and `[SEP]`.
    #[must_use]
    pub fn add_special_tokens(self, add: bool) -> Self {
        Self { template: add, ..self }
    }

    /// Whether the text is untrusted: a special token's text is then plain text, and no special id comes out of
    /// it other than the unknown token. Nor does a [marker](Self::markers).
    #[must_use]
    pub fn split_special_tokens(self, split: bool) -> Self {
        Self { trusted: !split, ..self }
    }

    /// Added tokens that aren't special and still must not match in untrusted text, besides those of the model's
    /// [chat templates](crate::Tokenizer::chat_markers).
    #[must_use]
    pub fn markers(self, ids: impl IntoIterator<Item = u32>) -> Self {
        Self { markers: ids.into_iter().collect(), ..self }
    }

    /// Whether the tokens of the model's chat templates are markers, as they are by default.
    #[must_use]
    pub fn chat_markers(self, has_chat_markers: bool) -> Self {
        Self { has_chat_markers, ..self }
    }

    /// Draws a random segmentation, for subword regularization.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling: Some(sampling), ..self }
    }
}

impl Default for EncodeOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// BPE dropout or Unigram sampling. The same seed and text always give the same ids.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub(crate) seed: u64,
    pub(crate) alpha: f64,
    pub(crate) nbest: Option<usize>,
}

impl Sampling {
    /// For BPE, `alpha` is the chance that a merge is skipped. Unigram draws each segmentation in proportion to
    /// its probability to the power `alpha`. It lies between 0 and 1, and 0.1 is usual for both.
    pub fn new(seed: u64, alpha: f64) -> Self {
        Self { seed, alpha, nbest: None }
    }

    /// With a seed that no earlier call had, in this process or another.
    #[cold]
    pub(crate) fn unseeded(alpha: f64) -> Self {
        // Each `RandomState` of a process differs, but a forked data loader's workers would all repeat their parent's.
        #[cfg(not(target_family = "wasm"))]
        let process = (std::process::id(), std::time::SystemTime::now());
        #[cfg(target_family = "wasm")]
        let process = 0;
        Self::new(RandomState::new().hash_one(process), alpha)
    }

    /// Makes Unigram draw only among the `n` best segmentations of each piece.
    #[must_use]
    pub fn among_best(self, n: usize) -> Self {
        Self { nbest: Some(n), ..self }
    }
}

/// How to decode.
#[derive(Clone, Debug, Default)]
pub struct DecodeOptions {
    pub(crate) skip_special: bool,
    pub(crate) skip_unknown: bool,
}

impl DecodeOptions {
    /// With special tokens written out.
    pub const fn new() -> Self {
        Self { skip_special: false, skip_unknown: false }
    }

    /// Whether to leave special tokens out.
    #[must_use]
    pub fn skip_special_tokens(self, skip: bool) -> Self {
        Self { skip_special: skip, ..self }
    }

    /// Whether to leave out ids that have no token. A model whose logits are padded beyond its vocabulary can sample them.
    #[must_use]
    pub fn skip_unknown_ids(self, skip: bool) -> Self {
        Self { skip_unknown: skip, ..self }
    }
}
