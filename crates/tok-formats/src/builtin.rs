//! The vocabularies that the build script puts inside the program.

use crate::arrays;
use crate::error::Fault;
use crate::format::Format;
use crate::known::Known;
use crate::parsed::Parsed;

macro_rules! embedded {
    ($name:literal) => {
        [embedded!($name, "lengths"), embedded!($name, "bytes"), embedded!($name, "merges")]
    };
    ($name:literal, $part:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".", $part)).as_slice()
    };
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
