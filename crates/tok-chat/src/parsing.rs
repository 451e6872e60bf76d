//! Reading a model's replies.
//!
//! ```text
//! response template ── standard ──┐
//!                                 ├─> Grammar ─┐
//! chat template ─> Layout ─ derive ┘            ├─> Regions ─> deltas
//!                           ids ─> Decoder ────┘
//! ```
//!
//! A [`Grammar`] is transformers' model of a reply: fields, each between an opening and a closing pattern. It is either
//! read from a published response template, or derived from the [`Layout`] that samples of the chat template show.

mod call_layout;
mod calls;
mod contents;
mod decoder;
mod derive;
mod export;
mod glue;
mod grammar;
mod layout;
mod literal;
mod pattern;
mod proof;
mod regions;
pub mod samples;
mod search;
pub mod standard;
mod types;
mod writer;

pub use decoder::Decoder;
pub use derive::derive;
pub use export::export;
pub use glue::{Atom, Glue};
pub use grammar::Grammar;
pub use layout::{Layout, Part};
pub use regions::Regions;
pub use samples::Sampler;
