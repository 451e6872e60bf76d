//! Matches one piece of a known pattern, a character at a time: for long pieces and rare characters.

use super::{Family, Rules};
use crate::class::{CASELESS, Class, LETTER, LOWER, MARK, NUMBER, OTHER, SPACE, UPPER, class};

const SYMBOL: Class = OTHER | MARK;

/// The length of the piece that `text` starts with. It is 0 only for empty text.
pub(super) fn piece_len(rules: Rules, text: &str) -> usize {
    let Some(first) = text.chars().next() else { return 0 };
    let contraction = contraction_len(rules, text.as_bytes());
    if contraction > 0 && rules.family != Family::O200k {
        return contraction;
    }
    let space = usize::from(first == ' ');
    let run_after = |lead: usize, set: Class| Some(run_end(text, lead, set)).filter(|&end| end > lead);
    if rules.family == Family::Gpt2 {
        let run = [LETTER, NUMBER, SYMBOL].into_iter().find_map(|set| run_after(space, set));
        return run.unwrap_or_else(|| whitespace_len(rules, text));
    }

    let can_lead = class(first) & (LETTER | NUMBER) == 0 && !is_newline(first);
    let lead = if can_lead { first.len_utf8() } else { 0 };
    let word = if rules.family == Family::O200k {
        cased_word_len(rules, text, lead)
    } else {
        run_after(lead, LETTER)
    };
    if let Some(end) = word {
        return end;
    }
    if class(first) == NUMBER {
        return text.chars().take(rules.digits).take_while(|&c| class(c) == NUMBER).map(char::len_utf8).sum();
    }
    match run_after(space, SYMBOL) {
        Some(end) => {
            let trails = |c| is_newline(c) || c == '/' && rules.family == Family::O200k;
            text.len() - text[end..].trim_start_matches(trails).len()
        }
        None => whitespace_len(rules, text),
    }
}

/// The length of the `'s`, `'t`, `'re`, `'ve`, `'m`, `'ll` or `'d` that `text` starts with, or 0.
#[inline]
pub(super) fn contraction_len(rules: Rules, text: &[u8]) -> usize {
    if !rules.contractions || text.first() != Some(&b'\'') {
        return 0;
    }
    let any_case = rules.family != Family::Gpt2;
    let byte = |at: usize| text.get(at).map_or(0, |&b| if any_case { b.to_ascii_lowercase() } else { b });
    match (byte(1), byte(2)) {
        (b's' | b't' | b'm' | b'd', _) => 2,
        (b'r' | b'v', b'e') | (b'l', b'l') => 3,
        // The long s, `ſ`, folds to `s`.
        (0xC5, 0xBF) if any_case => 3,
        _ => 0,
    }
}

/// o200k's two kinds of word, in the order that a backtracking engine tries them.
fn cased_word_len(rules: Rules, text: &str, lead: usize) -> Option<usize> {
    const EITHER: Class = CASELESS | MARK;
    let with_lower = |from: usize| {
        let capitals = run_end(text, from, UPPER | EITHER);
        let end = run_end(text, capitals, LOWER | EITHER);
        // With no lower case to follow, the capitals give characters back until one can stand for it.
        let end =
            if end > capitals { end } else { text[..end].trim_end_matches(|c| class(c) == UPPER).len() };
        (end > from).then_some(end)
    };
    let capitals_only = || Some(run_end(text, lead, UPPER)).filter(|&end| end > lead);
    let end = with_lower(lead).or_else(|| with_lower(0)).or_else(capitals_only)?;
    Some(end + contraction_len(rules, &text.as_bytes()[end..]))
}

fn whitespace_len(rules: Rules, text: &str) -> usize {
    let run = &text[..run_end(text, 0, SPACE)];
    let ends_text = run.len() == text.len();
    if rules.family != Family::Gpt2
        && !(ends_text && rules.whole_final_space)
        && let Some(last_newline) = run.bytes().rposition(|byte| is_newline(byte.into()))
    {
        return last_newline + 1;
    }
    match run.char_indices().next_back() {
        Some((last, _)) if last > 0 && !ends_text => last,
        _ => run.len(),
    }
}

fn is_newline(c: char) -> bool {
    matches!(c, '\r' | '\n')
}

#[inline]
fn run_end(text: &str, from: usize, set: Class) -> usize {
    text[from..].find(|c| class(c) & set == 0).map_or(text.len(), |len| from + len)
}
