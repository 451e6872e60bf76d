//! Restates an Oniguruma pattern in the part of fancy-regex's syntax that leaves nothing to interpretation.
//!
//! The two syntaxes look alike, and mean different things in many corners. So [`parse`] reads a pattern as Oniguruma
//! 6.9.10 does, and [`write`](mod@write) spells out what it means, with no flags. [`check`] refuses the rest.
//! `cargo xtask golden patterns` compares the result with Oniguruma on generated patterns.
//!
//! tok-normalize and tok-pretokenize have the same files, since no layer depends on another.

mod case;
mod check;
mod class;
mod cursor;
mod node;
mod parse;
mod refusal;
mod repeat;
mod write;

use self::refusal::Result;

pub(crate) fn translate(pattern: &str) -> Result<String> {
    let node = parse::pattern(pattern)?;
    check::pattern(&node)?;
    write::pattern(&node).map(|spelled| crate::unicode16::hold(&spelled))
}

/// Compiles what [`translate`] gave.
pub(crate) fn compile(translated: &str) -> Result<fancy_regex::Regex> {
    // fancy-regex's optimizer rewrites some pairs of unbounded repeats, such as `.*\n??.*`, into what matches otherwise.
    let unbounded_repeats = translated.matches(",}").count();
    let mut builder = fancy_regex::RegexBuilder::new(translated);
    builder.optimize(unbounded_repeats < 2).build().map_err(|error| error.to_string())
}
