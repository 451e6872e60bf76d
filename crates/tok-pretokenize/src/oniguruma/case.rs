//! Spells out what texts and classes match where case is ignored.
//!
//! Besides the other cases of each letter, Oniguruma matches the foldings that change the length: `ß` with `ss`, and
//! `ﬁ` with `fi`.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use super::class::{literal, negated_if};
use super::refusal::Result;

/// Each folding of several characters, shortest first, with the single characters that fold to it.
static LONG_FOLDINGS: LazyLock<Vec<(Vec<char>, Vec<char>)>> = LazyLock::new(|| {
    let blocks = ['\u{1E96}'..='\u{1E9E}', '\u{1F50}'..='\u{1FFC}', '\u{FB00}'..='\u{FB17}'];
    let mut all: Vec<(Vec<char>, Vec<char>)> = Vec::new();
    for c in "ßİŉǰ\u{390}\u{3B0}և".chars().chain(blocks.into_iter().flatten()) {
        let folded =
            Vec::from_iter(c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase));
        match all.iter_mut().find(|(known, _)| *known == folded) {
            Some((_, singles)) => singles.push(c),
            None if folded.len() > 1 => all.push((folded, vec![c])),
            None => {}
        }
    }
    all.sort_by_key(|(folded, _)| folded.len());
    all
});

fn cases_of(chars: &[char]) -> ClassUnicode {
    let mut class = ClassUnicode::new(chars.iter().map(|&c| ClassUnicodeRange::new(c, c)));
    class.case_fold_simple();
    class
}

fn contains(class: &ClassUnicode, c: char) -> bool {
    class.iter().any(|range| (range.start()..=range.end()).contains(&c))
}

fn spell(class: &ClassUnicode) -> String {
    let range = |range: &ClassUnicodeRange| format!("{}-{}", literal(range.start()), literal(range.end()));
    format!("[{}]", String::from_iter(class.iter().map(range)))
}

/// Each of the characters in turn, in any case.
fn one_by_one(chars: &[char]) -> String {
    chars.iter().map(|&c| spell(&cases_of(&[c]))).collect()
}

/// A text in any case. In a look-behind, Oniguruma leaves out the foldings that change the length.
pub(super) fn text(text: &str, looks_behind: bool) -> String {
    let chars = Vec::from_iter(text.chars());
    if looks_behind {
        return one_by_one(&chars);
    }
    let mut out = String::new();
    let mut rest = &chars[..];
    while let [first, ..] = rest {
        let cases = Vec::from_iter(rest.iter().take(3).map(|&c| cases_of(&[c])));
        let starts_with = |folded: &[char]| {
            folded.len() <= cases.len() && folded.iter().zip(&cases).all(|(&c, cases)| contains(cases, c))
        };
        let spelled_out = LONG_FOLDINGS.iter().rfind(|(folded, _)| starts_with(folded));
        match spelled_out.or_else(|| LONG_FOLDINGS.iter().find(|(_, singles)| singles.contains(first))) {
            Some((folded, singles)) => {
                out += &format!("(?:{}|{})", spell(&cases_of(singles)), one_by_one(folded))
            }
            None => out += &spell(&cases[0]),
        }
        rest = &rest[spelled_out.map_or(1, |(folded, _)| folded.len())..];
    }
    out
}

/// A class in brackets, in any case. The other cases are added to its members as a whole, and only then is it negated.
///
/// A class that `is_looped`, by `*` or `+`, needs no folding that it can match a character at a time.
pub(super) fn class(members: &str, negated: bool, is_looped: bool) -> Result<String> {
    let mut class = match regex_syntax::parse(&crate::unicode16::hold(members))
        .map_err(|error| error.to_string())?
        .into_kind()
    {
        HirKind::Class(Class::Unicode(class)) => class,
        HirKind::Literal(one) => cases_of(&Vec::from_iter(String::from_utf8_lossy(&one.0).chars())),
        _ => return Ok(negated_if(negated, members)),
    };
    class.case_fold_simple();
    if negated {
        return Ok(negated_if(true, &spell(&class)));
    }
    let mut choices = vec![spell(&class)];
    for (folded, singles) in LONG_FOLDINGS.iter() {
        let is_redundant = || is_looped && folded.iter().all(|&c| contains(&class, c));
        if singles.iter().any(|&c| contains(&class, c)) && !is_redundant() {
            choices.push(one_by_one(folded));
        }
    }
    Ok(format!("(?:{})", choices.join("|")))
}
