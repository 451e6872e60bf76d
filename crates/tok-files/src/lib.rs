#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

#[cfg(feature = "write")]
mod draft;
mod non_finite;
#[cfg(feature = "write")]
mod operation;
mod place;
mod text;

#[cfg(feature = "write")]
pub use draft::{Draft, check_writable, write};
pub use non_finite::{mask_non_finite, nullify_non_finite};
#[cfg(feature = "write")]
pub use operation::{Error, Operation};
pub use place::{destination, parent};
pub use text::{Mark, decode};
