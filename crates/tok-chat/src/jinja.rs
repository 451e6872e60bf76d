//! Jinja as Python runs it, on strings that remember where each of their bytes came from.
//!
//! minijinja parses a template. Its engine isn't used, because its strings can carry no origin, its operators can't be
//! made to pay for memory, and its values aren't Python's. [`lower`] turns the syntax tree into a [`Program`], which
//! [`machine`] runs. A rendering shares nothing with another, so it takes no lock.

mod arguments;
mod budget;
mod calls;
mod dict;
mod evaluate;
mod fault;
mod filters;
mod format;
mod letters;
mod lists;
mod lower;
mod machine;
mod markup;
mod methods;
mod numbers;
mod operators;
mod parse;
mod predicates;
mod print;
mod program;
mod stack;
mod strings;
mod text;
mod value;

pub use self::fault::{Fault, Result};
pub use self::letters::is_space;
pub use self::lower::compile;
pub use self::machine::{Rendering, render};
pub use self::print::dumps;
pub use self::program::Program;
pub use self::text::{Kind, Source, Text};
pub use self::value::Value;
