//! The compiled parts of `tok.transformers` and `tok.tiktoken`. Other libraries' conventions stay in here.

mod call;
mod engine;
mod layout;
mod ranks;
mod row;
mod settings;

pub use engine::Engine;
pub use ranks::Ranks;
pub use row::Row;
