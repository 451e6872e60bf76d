//! Chat templates and assistant masks.
