//! The rewrites that come before scanning, and the way back from their result to the original.

use std::borrow::Cow;
use std::ops::Range;

/// Ranges in order, each with the character that replaces it, if any.
type Replacements = Vec<(Range<usize>, Option<char>)>;

pub(super) struct Tidied<'a> {
    text: Cow<'a, str>,
    /// The edits of each rewrite that changed something.
    rewrites: Vec<Vec<Edit>>,
}

/// Where a replacement ends, in the text before it and after it.
struct Edit {
    old_end: usize,
    new_end: usize,
    dropped: bool,
}

impl<'a> Tidied<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text: Cow::Borrowed(text), rewrites: Vec::new() }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn is_changed(&self) -> bool {
        !self.rewrites.is_empty()
    }

    pub(super) fn replace(&mut self, find: impl FnOnce(&str) -> Replacements) {
        let replacements = find(&self.text);
        if replacements.is_empty() {
            return;
        }
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        let edits = replacements.into_iter().map(|(range, replacement)| {
            text.push_str(&self.text[copied..range.start]);
            text.extend(replacement);
            copied = range.end;
            Edit { old_end: range.end, new_end: text.len(), dropped: replacement.is_none() }
        });
        self.rewrites.push(edits.collect());
        self.text = Cow::Owned(text + &self.text[copied..]);
    }

    /// Where a token that starts at `at` starts in the original: after any text dropped there.
    #[inline]
    pub(super) fn start(&self, at: usize) -> usize {
        self.trace(at, |edit, at| edit.new_end <= at)
    }

    /// Where a token that ends at `at` ends in the original: before any text dropped there.
    #[inline]
    pub(super) fn end(&self, at: usize) -> usize {
        self.trace(at, |edit, at| edit.new_end + usize::from(edit.dropped) <= at)
    }

    #[inline]
    fn trace(&self, at: usize, is_passed: impl Fn(&Edit, usize) -> bool) -> usize {
        self.rewrites.iter().rev().fold(at, |at, edits| {
            let passed = &edits[..edits.partition_point(|edit| is_passed(edit, at))];
            passed.last().map_or(at, |edit| edit.old_end + (at - edit.new_end))
        })
    }
}

/// Turns each handle into a space. A handle has at most 15 characters, and is no part of an address.
pub(super) fn handles(text: &str) -> Replacements {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let handle = |(at, _)| {
        let (before, name) = (&text[..at], &text[at + 1..]);
        let len = name.chars().take(15).take_while(|&c| in_name(c)).count();
        let attached =
            before.ends_with(|c| in_name(c) || "!@#$%&*".contains(c)) || name[len..].starts_with('@');
        (len > 0 && !attached).then_some((at..at + 1 + len, Some(' ')))
    };
    text.match_indices('@').filter_map(handle).collect()
}

/// Cuts runs of a character that `applies` accepts down to three. The third stands for all the rest.
pub(super) fn long_runs(text: &str, applies: impl Fn(char) -> bool) -> Replacements {
    let mut replacements = Replacements::new();
    let bytes = text.as_bytes();
    // With no early exit, this runs on whole vectors.
    let repeats = bytes
        .windows(4)
        .fold(false, |any, it| any | ((it[0] == it[1]) & (it[1] == it[2]) & (it[2] == it[3])));
    if !repeats && text.is_ascii() {
        return replacements;
    }
    let (mut previous, mut count) = ('\0', 0usize);
    for (at, c) in text.char_indices() {
        count = if c == previous { count + 1 } else { 1 };
        previous = c;
        if count == 4 && applies(c) {
            let end = text.len() - text[at..].trim_start_matches(c).len();
            replacements.push((at - c.len_utf8()..end, Some(c)));
        }
    }
    replacements
}
