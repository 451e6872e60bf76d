//! The shape of a model's attention.

/// The layout of one token's projection: all query heads, then the key heads, then the value heads.
#[derive(Clone, Copy)]
pub struct Heads {
    pub query: usize,
    /// Fewer than `query` when several query heads share a key and a value.
    pub key_value: usize,
    pub size: usize,
}
