#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod arguments;
mod budget;
mod calls;
mod conditions;
mod emit;
mod error;
mod escapes;
mod evaluate;
mod filters;
mod format;
mod letters;
mod lex;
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
mod rendering;
mod respell;
mod sort;
mod stack;
mod stored;
mod strings;
mod template;
mod text;
mod time;
mod value;

pub use error::Error;
pub use letters::is_space;
pub use rendering::{Pass, Rendering};
pub use template::{Template, Value, to_json};
pub use text::{Kind, Provenance, Source};
pub use time::Time;
