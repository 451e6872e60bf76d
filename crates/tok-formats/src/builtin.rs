//! OpenAI's vocabularies, which the build script puts inside the program.

use std::path::Path;

use tok_pipeline::Tokenizer;

use crate::error::{Fault, InFile};
use crate::format::Format;
use crate::known::{self, Known};
use crate::parsed::Parsed;
use crate::{Error, arrays};

macro_rules! embedded {
    ($name:literal) => {
        [embedded!($name, "lengths"), embedded!($name, "bytes"), embedded!($name, "merges")]
    };
    ($name:literal, $part:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".", $part)).as_slice()
    };
}

/// A vocabulary by its own name or a model's. Unlike [`load`](crate::load), it never takes a file of that name.
///
/// # Errors
///
/// [`Error::NotFound`] for any other name.
pub fn load(name: &str) -> Result<Tokenizer, Error> {
    let not_found = || Error::NotFound { name: name.to_owned(), reason: "it is not built in".to_owned() };
    let (known, path) = (known::by_name(name).ok_or_else(not_found)?, Path::new(name));
    let Parsed { spec, tables, .. } = read(known).in_file(path)?;
    Tokenizer::with_tables(spec, tables).in_file(path)
}

/// The names of OpenAI's models, each with that of its vocabulary. A name that ends in `*` stands for all that start so,
/// and the first that fits counts.
pub fn models() -> impl Iterator<Item = (&'static str, &'static str)> {
    known::models::all()
}

pub(crate) fn read(known: &Known) -> Result<Parsed, Fault> {
    let [lengths, bytes, merges] = match known.ranks() {
        "r50k_base" => embedded!("r50k_base"),
        "p50k_base" => embedded!("p50k_base"),
        "cl100k_base" => embedded!("cl100k_base"),
        "o200k_base" => embedded!("o200k_base"),
        name => return Err(format!("{name} is not built in")),
    };
    let mut read = Parsed::new(known.spec(arrays::read_vocab(lengths, bytes)?, None), Format::Builtin);
    read.tables.merges = Some(arrays::read_merges(merges)?);
    Ok(read)
}
