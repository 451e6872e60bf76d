//! What spaCy takes for a URL or an e-mail address, told in linear time.

use std::sync::LazyLock;

use super::english;
use super::shape::Set;
use crate::class::ranges;
use crate::words::chars::{is_digit, is_re_word, strip_run};

pub(super) fn is_url(text: &str) -> bool {
    if !text.contains('.') {
        return false;
    }
    let (rest, scheme) = strip_run(text, usize::MAX, |c| is_re_word(c) || matches!(c, '+' | '-' | '.'));
    let after_scheme = rest.strip_prefix("://").filter(|_| scheme >= 2);
    let after_user = text.match_indices('@').filter(|&(at, _)| at > 0).map(|(at, _)| &text[at + 1..]);
    [text].into_iter().chain(after_scheme).chain(after_user).any(is_address)
}

/// A host, then perhaps a port, then perhaps a path.
fn is_address(text: &str) -> bool {
    let (host, mut rest) = text.split_at(text.find([':', '/', '?', '#', '@']).unwrap_or(text.len()));
    if let Some((after, 2..)) = rest.strip_prefix(':').map(|port| strip_run(port, 5, is_digit)) {
        rest = after;
    }
    (rest.is_empty() || rest.starts_with(['/', '?', '#'])) && (is_domain(host) || is_public_ip(host))
}

fn is_domain(host: &str) -> bool {
    static LOWER: LazyLock<Set> = LazyLock::new(|| Set::new(ranges(&format!("[{}]", english::lower()))));
    let is_edge = |c: char| c.is_ascii_alphanumeric() || ('\u{A1}'..='\u{FFFF}').contains(&c);
    let is_label = |label: &str| {
        label.starts_with(is_edge)
            && label.ends_with(is_edge)
            && strip_run(label, 64, |c| is_edge(c) || c == '_' || c == '-').0.is_empty()
    };
    host.rsplit_once('.').is_some_and(|(labels, top)| {
        matches!(strip_run(top, 63, |c| LOWER.has(c)), ("", 2..)) && labels.split('.').all(is_label)
    })
}

fn is_public_ip(host: &str) -> bool {
    // Only the middle two parts may have a leading zero, and only with one digit after it.
    let octet = |(index, part): (usize, &str)| {
        let padded = part.starts_with('0') && (part.len() > 2 || index == 0 || index == 3);
        part.parse::<u8>().ok().filter(|_| !padded && !part.starts_with('+'))
    };
    match host.split('.').enumerate().map(octet).collect::<Option<Vec<u8>>>().as_deref() {
        Some([10 | 127, ..] | [169, 254, ..] | [192, 168, ..] | [172, 16..=31, ..]) => false,
        Some([..=223, _, _, ..=254]) => true,
        _ => false,
    }
}
