#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod draft;
mod non_finite;
mod operation;
mod place;
mod text;

pub use draft::{Draft, check_writable, write};
pub use non_finite::{mask_non_finite, nullify_non_finite};
pub use operation::{Error, Operation};
pub use place::{destination, parent};
pub use text::{Mark, decode};
