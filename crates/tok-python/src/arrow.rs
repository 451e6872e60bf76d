//! Columns from and to any library that speaks Arrow's C data interface.

mod column;
mod ffi;
mod source;
mod strings;

pub use column::Column;
pub use source::Source;
pub use strings::Strings;
