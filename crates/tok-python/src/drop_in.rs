//! The compiled parts of `tok.transformers` and `tok.tiktoken`. Other libraries' conventions stay in here.

mod call;
mod engine;
mod form;
mod given;
mod jinja;
mod layout;
mod ranks;
mod row;
mod settings;
mod stream;
mod view;

pub use call::Call;
pub use engine::Engine;
pub use form::Form;
pub use jinja::Jinja;
pub use ranks::Ranks;
pub use row::Row;
pub use stream::Stream;
