#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod draft;
mod operation;
mod place;

pub use draft::{Draft, check_writable, write};
pub use operation::{Error, Operation};
pub use place::{destination, parent};
