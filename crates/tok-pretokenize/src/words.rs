//! Rule-based word tokenizers that give NLTK's and spaCy's tokens, each with its range in the text.
//!
//! ```
//! use tok_pretokenize::words::WordTokenizer;
//!
//! let words = WordTokenizer::treebank().tokenize("\"Don't\"")?;
//! let found: Vec<_> = words.iter().map(|word| (&*word.text, word.range.clone())).collect();
//! assert_eq!(found, [("``", 0..1), ("Do", 1..3), ("n't", 3..6), ("''", 6..7)]);
//! # Ok::<(), tok_pretokenize::Error>(())
//! ```

#![warn(clippy::missing_errors_doc)]

mod categories;
mod chars;
mod choices;
mod expressions;
mod punkt;
mod python;
pub mod ranges;
mod sentences;
mod sieve;
mod simple;
mod spacy;
mod tokenizer;
mod treebank;
mod trie;
mod tweet;
mod word;

pub use self::choices::Choices;
pub use self::expressions::Expressions;
pub use self::punkt::Punkt;
pub use self::spacy::{Explanation, Spacy};
pub use self::tokenizer::WordTokenizer;
pub use self::treebank::detokenize;
pub use self::tweet::TweetOptions;
pub use self::word::Word;
