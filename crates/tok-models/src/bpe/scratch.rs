//! BPE's working memory.

use std::ops::Range;

use super::heap;
use super::lockstep::Lockstep;
use crate::Token;

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// The symbols before merging, each with the bytes that it stands for.
    pub(super) units: Vec<Token>,
    pub(super) symbols: Vec<u32>,
    pub(super) merged: Vec<Token>,
    pub(super) heap: heap::Scratch,
    pub(super) many: Group,
}

/// For several pieces that are merged together.
#[derive(Debug, Default)]
pub(super) struct Group {
    pub(super) lockstep: Option<Box<Lockstep>>,
    /// The symbols of the pieces that aren't spelled in place.
    pub(super) units: Vec<Token>,
    pub(super) methods: Vec<Method>,
}

/// How a piece gets its tokens.
#[derive(Clone, Debug)]
pub(super) enum Method {
    /// It is a token as it stands.
    Whole(u32),
    /// It is merged in lockstep, with each symbol at the position of its first byte.
    InPlace,
    /// It is merged in lockstep, from these of the scratch's symbols.
    Units(Range<usize>),
    /// It is merged on its own.
    Alone,
    /// It is a part with this token's text. Unless merging gives that token too, its tokens depend on whether it is all
    /// of its piece, and it gets none.
    AloneIfWhole(u32),
}

/// What the ranges are that a caller gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Given {
    Pieces,
    /// Each may be all of its piece, or only some of it.
    Parts,
}
