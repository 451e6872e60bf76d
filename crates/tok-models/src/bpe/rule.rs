//! Which pairs merge, as the three kinds of file state it.

use std::sync::OnceLock;

use ahash::AHashMap;

use super::options::Merge;
use super::pairs::Pairs;
use crate::Pieces;

/// The plain twin works from this, and from no table that is derived from it.
#[derive(Debug)]
pub(super) enum Rule {
    /// Those in the list, earliest first.
    Listed(Box<List>),
    /// Any two whose join is a token, lowest id first.
    Ranked,
    /// Any two whose join is a piece, best score first.
    Scored(Pieces),
}

#[derive(Debug)]
pub(super) struct List {
    pub(super) merges: Vec<Merge>,
    /// Each pair's place, for the plain twin.
    pub(super) places: OnceLock<AHashMap<(u32, u32), u32>>,
    /// For dropout, under which any of them can happen.
    pub(super) pairs: OnceLock<Pairs>,
}
