//! The compiled part of the Python package: conversion of arguments and results, and nothing else.
//!
//! The signatures are in python/tok/_tok.pyi.

#![deny(unsafe_code)]
// Python's keyword arguments are Rust's positional ones.
#![allow(clippy::too_many_arguments)]

mod appender;
mod arrow;
mod batch;
mod chat;
mod convert;
mod drop_in;
mod encoding;
mod error;
mod example;
mod feed;
mod fork;
mod generate;
mod ids;
mod mutators;
mod normalizer;
mod pack;
mod pack_rows;
mod pools;
mod rows;
mod shards;
mod stream;
mod texts;
mod tokenizer;
mod train;
mod vocab;
mod window;
mod words;
mod work;

use pyo3::prelude::*;

// The thread pools rely on the GIL to be safe across `fork`.
#[pymodule(gil_used = true)]
mod _tok {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        appender::Appender,
        arrow::Column,
        batch::BatchEncoder,
        chat::{Chat, Parser, Rollout},
        drop_in::{Call, Engine, Form, Jinja, Ranks, Row, Stream},
        example::{Carried, from_messages, to_messages},
        generate::Steps,
        mutators::{Episodes, Pipeline, mix, read, write},
        normalizer::Normalizer,
        pack::Packer,
        pack_rows::pack_rows,
        rows::to_lists,
        shards::{Shards, Windows},
        stream::DecodeStream,
        tokenizer::{Tokenizer, load},
        train::train,
        vocab::Usage,
        words::{WordTokenizer, detokenize},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // The numpy crate sets itself up on first use, and panics if Ctrl-C comes just then.
        module.py().import("numpy")?;
        numpy::PyArray1::<u32>::from_vec(module.py(), Vec::new());
        crate::fork::register(module.py())?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
