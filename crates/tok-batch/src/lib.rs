#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod element;
mod error;
#[cfg(feature = "scheduler")]
pub mod generate;
mod pack;
mod pad;
mod plan;
mod rows;
mod stream;
mod template;
mod truncate;

pub use element::Element;
pub use error::Error;
pub use pack::{Packed, Packing, Placement, pack};
pub use pad::{Batch, Padding, Side, Width, pad, pad_into};
pub use plan::{Plan, Planner};
pub use rows::{RowSource, Rows};
pub use template::{Part, Template};
pub use truncate::{Overflow, PairStrategy, Truncation};
