//! What the stock post-processor makes of one sequence or two. python/tok/transformers/_layout.py finds it by trying.

use pyo3::prelude::*;

/// One special token, or the place of a sequence.
#[derive(FromPyObject)]
pub struct Slot {
    pub sequence: Option<usize>,
    pub id: u32,
    pub token: String,
    pub type_id: u32,
    /// Whether the encoding records where this sequence is.
    pub has_range: bool,
}

/// The slots of a row, by whether its first and its second sequence are at a later window than the first.
#[derive(FromPyObject)]
pub struct Layout {
    slots: [[Vec<Slot>; 2]; 2],
    /// How much room truncation leaves for special tokens.
    pub added: usize,
}

impl Layout {
    pub fn slots(&self, are_later: [bool; 2]) -> &[Slot] {
        &self.slots[usize::from(are_later[0])][usize::from(are_later[1])]
    }
}
