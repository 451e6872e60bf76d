//! The kinds of files that a shard can be.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The files that a shard is made of. It parses from its name in lowercase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// `00000.tokens.npy` and `00000.boundaries.npy`, for numpy.
    Npy,
    /// `00000.bin` and `00000.idx`, for Megatron's `IndexedDataset`.
    Megatron,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "npy" => Ok(Self::Npy),
            "megatron" => Ok(Self::Megatron),
            _ => Err(Error::Options(format!("no format is called {name:?}; choose npy or megatron"))),
        }
    }
}

/// How an id is stored, always little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Dtype {
    /// For a vocabulary of up to 65,536 ids.
    Uint16,
    /// For a larger one, in numpy's files.
    Uint32,
    /// For a larger one in Megatron's, which have no `uint32`.
    Int32,
}

impl Dtype {
    pub(super) fn bytes(self) -> usize {
        if self == Self::Uint16 { 2 } else { 4 }
    }
}
