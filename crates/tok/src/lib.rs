//! Everything between raw text and a model's input tensors.
//!
//! ```no_run
//! let tokenizer = tok::load("tokenizer.json")?; // any format, told by its content
//! let ids: Vec<u32> = tokenizer.encode("Hello, world")?;
//! let text: String = tokenizer.decode(&ids)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! With the feature `builtin`, this needs no file:
//!
//! ```
//! # #[cfg(feature = "builtin")] {
//! let tokenizer = tok::load("o200k_base")?;
//! let encoding = tokenizer.encode_full("Hello, world", &tok::EncodeOptions::new())?;
//! assert_eq!(encoding.ids(), [13225, 11, 2375]);
//! assert_eq!(encoding.offsets(), [0..5, 5..6, 6..12]);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`load`] and [`Tokenizer`]. Each module here is also a crate that can be used alone.
//!
//! | feature | adds |
//! |---|---|
//! | `chunk` (default) | cutting a text into chunks that fit a number of tokens |
//! | `save` (default) | writing tokenizer files and folders |
//! | `scheduler` (default) | `batch::generate`: the rolling-batch scheduler |
//! | `train` (default) | the modules `train` and `vocab`: training, extending and pruning a vocabulary |
//! | `words` (default) | `pretokenize::words`: the rule-based word tokenizers |
//! | `builtin` | OpenAI's vocabularies by name, such as `o200k_base`, or by a model's, such as `gpt-4o`, with no network |
//! | `hub` | tokenizers by hub id, downloaded once into the standard cache |
//! | `chat` | chat templates and assistant masks |
//! | `corpus` | reading documents from files, and `packer` to turn them into training shards |
//! | `lm` | GPT-2 and Llama for the scheduler |
//! | `mutators` | dialogue formats and mutators |
//! | `parquet` | `corpus`, with Parquet files as input |

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "corpus")]
mod packer;

#[cfg(feature = "corpus")]
pub use packer::packer;
#[cfg(feature = "chat")]
pub use tok_chat as chat;
#[cfg(feature = "corpus")]
pub use tok_corpus as corpus;
pub use tok_formats::load;
#[cfg(feature = "save")]
pub use tok_formats::save;
#[cfg(feature = "generate")]
pub use tok_generate as generate;
#[cfg(feature = "lm")]
pub use tok_lm as lm;
#[cfg(feature = "mutators")]
pub use tok_mutators as mutators;
pub use tok_pipeline::*;
pub use {
    tok_batch as batch, tok_formats as formats, tok_models as models, tok_normalize as normalize,
    tok_pretokenize as pretokenize,
};
