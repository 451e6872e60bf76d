//! The class alone, which the calls that it makes can hold.

use std::collections::HashSet;

use pyo3::prelude::*;

use crate::drop_in::layout::Layout;

#[pyclass(frozen, module = "tok._tok")]
pub struct Engine {
    pub(in crate::drop_in) tokenizer: tok::Tokenizer,
    /// By whether there are two sequences, and whether special tokens are added.
    pub(in crate::drop_in) layouts: [[Option<Layout>; 2]; 2],
    /// The tokens that the stock backend spells as the text that they matched.
    pub(in crate::drop_in) spelled_by_text: HashSet<u32>,
}
