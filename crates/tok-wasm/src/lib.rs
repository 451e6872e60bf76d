//! Conversion of arguments and results for the classes in package/, which give them their public form.

#![forbid(unsafe_code)]

mod batch;
#[cfg(feature = "chat")]
mod chat;
#[cfg(feature = "documents")]
mod chunk;
#[cfg(feature = "documents")]
mod files;
mod options;
mod stream;
mod tokenizer;
mod units;
