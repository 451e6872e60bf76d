//! Everything between raw text and a model's input tensors.
//!
//! ```no_run
//! let tokenizer = tok::load("tokenizer.json")?; // any format, told by its content
//! let ids: Vec<u32> = tokenizer.encode("Hello, world")?;
//! let text: String = tokenizer.decode(&ids)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`load`] and [`Tokenizer`]. Each module here is also a crate that can be used alone.
//!
//! | feature | adds |
//! |---|---|
//! | `builtin` | `o200k_base`, `cl100k_base`, `p50k_base` and `r50k_base` by name, with no network |
//! | `hub` | tokenizers by hub id, downloaded once into the standard cache |

#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub use tok_formats::{load, save};
pub use tok_pipeline::*;
pub use {
    tok_batch as batch, tok_formats as formats, tok_models as models, tok_normalize as normalize,
    tok_pretokenize as pretokenize,
};
