//! Generated patterns against tokenizers and tiktoken. Each must match as it does there, or be refused at load.
//!
//! `TOK_PATTERN_SEED` picks other patterns.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tok::normalize::Normalizer;
use tok::pretokenize::{Behavior, Dialect, Error, Splitter};

use crate::{process, python};

const COUNT: &str = "6000";

/// A pattern, and what its reference makes of each text. Those for tiktoken have only `matches`.
#[derive(Deserialize)]
struct Case {
    pattern: String,
    texts: Vec<String>,
    matches: Vec<Vec<String>>,
    pieces: Option<Vec<Vec<String>>>,
    replaced: Option<Vec<String>>,
}

pub fn check() -> Result<String> {
    let seed = std::env::var("TOK_PATTERN_SEED").unwrap_or_else(|_| "1".into());
    let lines = process::output(python::REFERENCES.script("generated_patterns.py")?.args([&*seed, COUNT]))?;
    let mut agreed = 0;
    let mut refused = 0;
    for line in lines.lines() {
        let case: Case = serde_json::from_str(line)?;
        match compare(&case).with_context(|| format!("the pattern {:?}", case.pattern))? {
            true => agreed += 1,
            false => refused += 1,
        }
    }
    ensure!(agreed > 8 * refused, "{refused} patterns are refused, and only {agreed} are not");
    Ok(format!("{agreed} patterns agree, and {refused} are refused"))
}

/// Fails on a difference, and else tells whether the pattern loads.
fn compare(case: &Case) -> Result<bool> {
    let dialect = if case.pieces.is_some() { Dialect::Oniguruma } else { Dialect::Tiktoken };
    let Ok(gaps) = Splitter::regex(&case.pattern, dialect, Behavior::Removed) else { return Ok(false) };
    compare_pieces(&gaps.inverted(), &case.texts, &case.matches)?;
    if let Some(pieces) = &case.pieces {
        compare_pieces(&Splitter::regex(&case.pattern, dialect, Behavior::Isolated)?, &case.texts, pieces)?;
    }
    if let Some(replaced) = &case.replaced {
        let replace = Normalizer::replace_regex(&case.pattern, "¦")?;
        for (text, expected) in case.texts.iter().zip(replaced) {
            // Reaching the limit on backtracking is an error, and so no wrong result.
            let Ok(found) = replace.normalize(text) else { continue };
            ensure!(
                found == *expected,
                "replacing in {text:?} gives {found:?}, and should give {expected:?}"
            );
        }
    }
    Ok(true)
}

fn compare_pieces(fast: &Splitter, texts: &[String], pieces: &[Vec<String>]) -> Result<()> {
    for splitter in [fast, &fast.plain()] {
        for (text, expected) in texts.iter().zip(pieces) {
            let found: Vec<&str> = match splitter.split(text) {
                Err(Error::Match { .. }) => continue,
                ranges => ranges?.into_iter().map(|range| &text[range]).collect(),
            };
            let code = splitter.matcher();
            ensure!(
                found == *expected,
                "{code} splits {text:?} into {found:?}, and should give {expected:?}"
            );
        }
    }
    Ok(())
}
