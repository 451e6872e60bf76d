//! From Treebank tokens back to text: join them with spaces, then take spaces out, rule by rule.

use self::Part::{Ahead, Behind, Caseless, Closers, Gap, Gaps, NoneOf, OneOf, Space, Text};
use super::spelling::{BRACKET_NAMES, CONTRACTIONS, is_closer};
use crate::words::chars::{fold, is_re_space, is_word, strip_folded};

/// Joins Treebank tokens into a sentence, as NLTK's `TreebankWordDetokenizer` does.
///
/// With `convert_parentheses`, `-LRB-` becomes `(`, and so on.
///
/// It guesses at the spacing. Where you have the original text, the tokens' ranges are exact.
///
/// ```
/// use tok_pretokenize::words::detokenize;
///
/// assert_eq!(detokenize(["``", "Do", "n't", "!", "''"], false), "\"Don't!\"");
/// ```
pub fn detokenize(tokens: impl IntoIterator<Item = impl AsRef<str>>, convert_parentheses: bool) -> String {
    let mut text = String::from(" ");
    tokens.into_iter().for_each(|token| text.extend([token.as_ref(), " "]));

    let (inner, leading) = CONTRACTIONS.split_at(8);
    let word_ends = Ahead(|rest| !rest.starts_with(is_word));
    for (left, right) in leading {
        let space = Ahead(|rest| rest.starts_with(' '));
        text = apply(&text, &[space, Gap, Caseless(left), Gap, Caseless(right), word_ends]);
    }
    for &(left, right) in inner {
        let end = if left == "wan" { Ahead(|rest| rest.starts_with(char::is_whitespace)) } else { word_ends };
        text = apply(
            &text,
            &[Behind(|before| !before.ends_with(is_word)), Caseless(left), Gap, Caseless(right), end],
        );
    }

    text = apply_all(text, CLOSING_QUOTES).replace("''", "\"");
    for mark in ",.;:!?".chars() {
        text = text.replace(&format!("{mark}\"'"), &format!("{mark}'\""));
    }
    text = text.trim_matches(is_re_space).replace(" -- ", "--");
    if convert_parentheses {
        text = BRACKET_NAMES.iter().fold(text, |text, (bracket, name)| text.replace(name, bracket));
    }
    apply_all(text, PUNCTUATION).replace("``", "\"").trim_matches(is_re_space).to_owned()
}

const CLOSING_QUOTES: &[&[Part]] = &[
    &[NoneOf("' "), Gap, Text(&["'ll ", "'LL ", "'re ", "'RE ", "'ve ", "'VE ", "n't ", "N'T "])],
    &[NoneOf("' "), Gap, Text(&["'s ", "'S ", "'m ", "'M ", "'d ", "'D ", "' "])],
    &[Ahead(|rest| !rest.starts_with(char::is_whitespace)), NoneOf("'"), Gap, Text(&["''"])],
    &[OneOf(",.;:!?'"), Gap, Gaps, Text(&["\"", "''"])],
    &[Text(&["''"]), Gap, OneOf(".,:)]>};%")],
];

const PUNCTUATION: &[&[Part]] = &[
    &[OneOf("[({<"), Gap],
    &[Gap, OneOf("])}>")],
    &[OneOf("])}>"), Gap, OneOf(":;,.")],
    &[NoneOf("'"), Gap, OneOf("'"), Space],
    &[Gap, OneOf("?!")],
    &[NoneOf("."), Gap, OneOf("."), Ahead(|rest| !rest.starts_with('.')), Closers],
    &[OneOf("#$"), Gap],
    &[Gap, OneOf(";%")],
    &[Gap, Text(&["..."]), Gap],
    &[Gap, OneOf(":,")],
    &[OneOf(" ([{<"), Gap, Text(&["``"])],
    &[Text(&["``"]), Gap],
];

/// One step of a rule. What it matches is kept, unless it says otherwise.
#[derive(Clone, Copy)]
enum Part {
    OneOf(&'static str),
    NoneOf(&'static str),
    /// Any of these strings.
    Text(&'static [&'static str]),
    Caseless(&'static str),
    /// Any closing brackets and quotes.
    Closers,
    /// One whitespace character, which is dropped.
    Gap,
    /// Any whitespace, which is dropped.
    Gaps,
    /// One whitespace character, which becomes a space.
    Space,
    Ahead(fn(&str) -> bool),
    Behind(fn(&str) -> bool),
}

fn apply_all(text: String, rules: &[&[Part]]) -> String {
    rules.iter().fold(text, |text, rule| apply(&text, rule))
}

/// Rewrites each match of `rule`, from left to right and without overlap.
fn apply(text: &str, rule: &[Part]) -> String {
    let (mut out, mut at) = (String::with_capacity(text.len()), 0);
    while let Some(c) = text[at..].chars().next() {
        let kept = out.len();
        at = rule.iter().try_fold(at, |at, part| step(*part, text, at, &mut out)).unwrap_or_else(|| {
            out.truncate(kept);
            out.push(c);
            at + c.len_utf8()
        });
    }
    out
}

/// Matches `part` at `at`, writes what it keeps, and returns where it ends.
fn step(part: Part, text: &str, at: usize, out: &mut String) -> Option<usize> {
    let (before, rest) = text.split_at(at);
    let after = match part {
        OneOf(chars) => rest.strip_prefix(|c| chars.contains(c))?,
        NoneOf(chars) => rest.strip_prefix(|c| !chars.contains(c))?,
        Text(options) => options.iter().find_map(|option| rest.strip_prefix(option))?,
        Caseless(word) => strip_folded(rest, word, fold)?,
        Closers => rest.trim_start_matches(|c| is_closer(c, false)),
        Gap | Space => rest.strip_prefix(char::is_whitespace)?,
        Gaps => rest.trim_start(),
        Ahead(holds) => holds(rest).then_some(rest)?,
        Behind(holds) => holds(before).then_some(rest)?,
    };
    let end = text.len() - after.len();
    match part {
        Gap | Gaps => {}
        Space => out.push(' '),
        _ => out.push_str(&text[at..end]),
    }
    Some(end)
}
