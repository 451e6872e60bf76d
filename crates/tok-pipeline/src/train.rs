//! Training a whole tokenizer.
