//! URLs in casual text. Each matcher returns what follows its match.

use crate::words::chars::{fold, is_word, strip_folded, strip_run};

/// The most characters in a host name, or between parentheses.
const LONGEST: usize = 255;

#[inline]
pub(super) fn in_label(c: char) -> bool {
    fold(c).is_ascii_alphanumeric()
}

#[inline]
pub(super) fn in_host(c: char) -> bool {
    in_label(c) || c == '.' || c == '-'
}

fn is_top_level(label: &str) -> bool {
    let (rest, letters) = strip_run(label, 13, |c| fold(c).is_ascii_alphabetic());
    rest.is_empty() && letters >= 2
}

/// `http:`, `https:` or a host and a slash, and then a path.
pub(super) fn with_path(text: &str) -> Option<&str> {
    let after_scheme = || {
        let rest = strip_folded(text, "http:", fold).or_else(|| strip_folded(text, "https:", fold))?;
        match strip_run(rest, 3, |c| c == '/').1 {
            0 => path(rest.strip_prefix(|c| in_label(c) || c == '%')?),
            slashes => (1..=slashes).rev().find_map(|taken| path(&rest[taken..])),
        }
    };
    after_scheme().or_else(|| {
        let rest = strip_run(text, LONGEST + 14, in_host).0;
        let after_slash = rest.strip_prefix('/')?;
        let (name, top) = text[..text.len() - rest.len()].rsplit_once('.')?;
        ((1..=LONGEST).contains(&name.chars().count()) && is_top_level(top)).then(|| path(after_slash))?
    })
}

/// What follows a bare domain's first label: as many more as end in a top-level one that no `@` follows.
pub(super) fn rest_of_domain(mut rest: &str) -> Option<&str> {
    let mut end = None;
    for _ in 0..127 {
        let Some(label) = rest.strip_prefix(['.', '-']).filter(|label| label.starts_with(in_label)) else {
            break;
        };
        let dotted = rest.starts_with('.');
        rest = label.trim_start_matches(in_label);
        if dotted
            && is_top_level(&label[..label.len() - rest.len()])
            && !rest.starts_with(|c| is_word(c) || c == '@')
        {
            end = Some(rest.strip_prefix('/').filter(|after| !after.starts_with('@')).unwrap_or(rest));
        }
    }
    end
}

fn in_path(c: char) -> bool {
    !c.is_whitespace() && !matches!(c, '(' | ')' | '<' | '>' | '{' | '}' | '[' | ']')
}

fn can_end_path(c: char) -> bool {
    in_path(c) && !"`!;:'\".,?«»“”‘’".contains(c)
}

/// Two or more characters or parenthesized groups, the last of which is not punctuation.
fn path(text: &str) -> Option<&str> {
    let leads_to_an_end = |rest: &&str| {
        let rest = rest.trim_start_matches(|c| in_path(c) && !can_end_path(c));
        rest.starts_with(can_end_path) || groups(rest).next().is_some()
    };
    let mut rest = text.strip_prefix(in_path).or_else(|| groups(text).find(leads_to_an_end))?;
    loop {
        let after = rest.trim_start_matches(in_path);
        if let Some(next) = groups(after).find(leads_to_an_end) {
            rest = next;
            continue;
        }
        let kept = rest[..rest.len() - after.len()].trim_end_matches(|c| !can_end_path(c)).len();
        return groups(after).next().or((kept > 0).then(|| &rest[kept..]));
    }
}

/// The ways to close the parenthesis that `text` starts with, best first: around a nested pair, then at each `)`.
fn groups(text: &str) -> impl Iterator<Item = &str> {
    let inside = text.strip_prefix('(').unwrap_or_default();
    let flat = |text| strip_run(text, LONGEST, |c| !c.is_whitespace() && c != '(' && c != ')');
    let nested = || {
        let (rest, len) = flat(flat(inside).0.strip_prefix('(')?);
        flat(rest.strip_prefix(')').filter(|_| len > 0)?).0.strip_prefix(')')
    };
    let reach = inside.char_indices().take(LONGEST + 1).take_while(|(_, c)| !c.is_whitespace());
    nested().into_iter().chain(reach.filter(|&(at, c)| at > 0 && c == ')').map(|(at, _)| &inside[at + 1..]))
}
