//! minijinja's lexer, with transformers' settings.

use minijinja::machinery::{self, Span, Token, WhitespaceConfig};
use minijinja::syntax::SyntaxConfig;

pub const WHITESPACE: WhitespaceConfig =
    WhitespaceConfig { keep_trailing_newline: false, lstrip_blocks: true, trim_blocks: true };

#[allow(clippy::default_constructed_unit_structs, reason = "a feature of minijinja gives it fields")]
pub fn syntax() -> SyntaxConfig {
    SyntaxConfig::default()
}

/// The tokens up to the first error, which the parser will report.
pub fn tokens(source: &str) -> impl Iterator<Item = (Token<'_>, Span)> {
    machinery::tokenize(source, false, syntax(), WHITESPACE).map_while(Result::ok)
}
