//! Texts in, padded tensors out.
