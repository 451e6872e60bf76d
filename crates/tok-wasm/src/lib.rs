//! Conversion of arguments and results for the classes in package/, which give them their public form.

#![forbid(unsafe_code)]
#![cfg_attr(
    not(feature = "chat"),
    allow(dead_code, reason = "the smaller modules use only some of the options")
)]

#[cfg(feature = "documents")]
mod batch;
#[cfg(feature = "chat")]
mod chat;
#[cfg(feature = "documents")]
mod chunk;
#[cfg(feature = "documents")]
mod files;
mod options;
#[cfg(feature = "chat")]
mod parser;
mod stream;
mod tokenizer;
mod units;
