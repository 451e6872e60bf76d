//! The trait that a language model implements, and what goes in and out of one forward pass.

use super::BatchTensor;

/// Any error of a model. Its text becomes the reason why a request failed.
pub type ModelError = Box<dyn std::error::Error + Send + Sync>;

/// A causal language model.
pub trait LmAdapter {
    /// The type of the cached keys and values: [`Tensor`](super::Tensor), or your own.
    type Tensor: BatchTensor;

    /// The model's sizes. The scheduler asks once.
    fn info(&self) -> LmInfo;

    /// Runs the new columns of a batch.
    ///
    /// # Errors
    ///
    /// Whatever the model fails with. The scheduler then runs each request alone, to find those at fault.
    fn forward(&mut self, input: &LmInput<'_, Self::Tensor>) -> Result<LmOutput<Self::Tensor>, ModelError>;
}

impl<M: LmAdapter> LmAdapter for &mut M {
    type Tensor = M::Tensor;

    fn info(&self) -> LmInfo {
        (**self).info()
    }

    fn forward(&mut self, input: &LmInput<'_, Self::Tensor>) -> Result<LmOutput<Self::Tensor>, ModelError> {
        (**self).forward(input)
    }
}

/// What the scheduler needs to know about a model.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LmInfo {
    /// The number of logits in a row.
    pub vocab_size: usize,
    /// The number of values in a token's hidden state.
    pub hidden_size: usize,
    /// The most tokens that a sequence may have.
    pub max_length: usize,
    /// The tokens that end a request that names none of its own.
    pub end_tokens: Vec<u32>,
    /// What one more forward pass costs, as the number of padded cells that would take as long.
    /// [`Policy::LengthGroups`](super::Policy::LengthGroups) splits a batch only to save more than this.
    pub pass_cost: usize,
}

impl LmInfo {
    /// A model with no end tokens, for which a pass costs 2,048 cells.
    pub fn new(vocab_size: usize, hidden_size: usize, max_length: usize) -> Self {
        Self { vocab_size, hidden_size, max_length, end_tokens: Vec::new(), pass_cost: 2048 }
    }
}

/// The input of one forward pass: whole prompts with no past, or one new column after it. With
/// [`Config::prefill_chunk`](super::Config::prefill_chunk) or a prefix cache, it may also be several new columns of one
/// prompt after the past of its start.
///
/// Rows are padded on the left, so a row's last column is always a token. Only the mask tells what
/// is padding.
#[derive(Debug)]
#[non_exhaustive]
pub struct LmInput<'a, T> {
    /// The number of rows.
    pub rows: usize,
    /// The number of new columns.
    pub columns: usize,
    /// The number of columns in `past`.
    pub past_columns: usize,
    /// `[rows, columns]`: the new ids, and 0 for padding.
    pub ids: &'a [u32],
    /// `[rows, columns]`: each token's place in its own sequence, and 0 for padding.
    pub positions: &'a [u32],
    /// `[rows, past_columns + columns]`: 1 for a token and 0 for padding.
    pub mask: &'a [u8],
    /// Everything that earlier passes returned as [`LmOutput::cache`], joined. Empty for prompts.
    pub past: &'a [T],
    /// For each row, the row of `past` that it continues. Beams and contrastive candidates share
    /// one this way, so nothing is copied for them. Empty for prompts.
    pub past_rows: &'a [usize],
    /// Whether [`LmOutput::last_hidden`] is needed.
    pub want_last_hidden: bool,
    /// Whether [`LmOutput::embeddings`] is needed.
    pub want_embeddings: bool,
}

impl<T> Default for LmInput<'_, T> {
    fn default() -> Self {
        Self {
            rows: 0,
            columns: 0,
            past_columns: 0,
            ids: &[],
            positions: &[],
            mask: &[],
            past: &[],
            past_rows: &[],
            want_last_hidden: false,
            want_embeddings: false,
        }
    }
}

/// The output of one forward pass.
#[derive(Debug)]
#[non_exhaustive]
pub struct LmOutput<T> {
    /// `[rows, vocab_size]`: the logits after each row's last column.
    pub logits: Vec<f32>,
    /// The keys and values of the **new columns only**, `[rows, heads, columns, features]`, for any
    /// number of layers. The scheduler appends them to the past. A tensor without a sequence axis
    /// replaces its past instead.
    pub cache: Vec<T>,
    /// `[rows, columns, hidden_size]`: the last layer's output, after the final norm. Only when asked for.
    pub last_hidden: Vec<f32>,
    /// `[rows, columns, hidden_size]`: the first layer's input. Only when asked for.
    pub embeddings: Vec<f32>,
}

impl<T> LmOutput<T> {
    /// An output without hidden states.
    pub fn new(logits: Vec<f32>, cache: Vec<T>) -> Self {
        Self { logits, cache, last_hidden: Vec::new(), embeddings: Vec::new() }
    }
}
