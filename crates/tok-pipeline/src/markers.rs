//! The added tokens that a chat template uses as markup, and that untrusted text therefore must not give.
//!
//! Many aren't flagged as special: DeepSeek's `<｜Assistant｜>` is one. As in transformers' `sanitize_control_tokens`, they
//! are those that stand in the template's text or in one of its strings.

use std::borrow::Cow;

use aho_corasick::AhoCorasick;

use crate::engine::Trust;
use crate::spec::AddedToken;
use crate::{EncodeOptions, Tokenizer};

impl Tokenizer {
    /// The added tokens that aren't special, and that the model's chat templates write or its config lists as
    /// `chat_control_tokens`. Untrusted text gives none of them.
    pub fn chat_markers(&self) -> &[u32] {
        self.inner.chat_markers.get_or_init(|| {
            let metadata = &self.spec().metadata;
            let is_listed = |token: &&AddedToken| metadata.chat_control_tokens.contains(&token.content);
            let mut ids = Vec::from_iter(self.plain_added_tokens().filter(is_listed).map(|token| token.id));
            ids.extend(metadata.chat_templates.values().flat_map(|template| self.markers_of(template)));
            ids.sort_unstable();
            ids.dedup();
            ids
        })
    }

    /// The added tokens that a Jinja template spells out, apart from special ones and whitespace.
    pub fn markers_of(&self, template: &str) -> Vec<u32> {
        let tokens =
            Vec::from_iter(self.plain_added_tokens().filter(|token| !token.content.trim().is_empty()));
        let mut is_written = vec![false; tokens.len()];
        match AhoCorasick::new(tokens.iter().map(|token| &token.content)) {
            Ok(finder) => {
                for found in finder.find_overlapping_iter(&literal_text(template)) {
                    is_written[found.pattern()] = true;
                }
            }
            // With too many tokens to search for, this is the safe side.
            Err(_) => is_written.fill(true),
        }
        tokens
            .iter()
            .zip(is_written)
            .filter(|(_, is_written)| *is_written)
            .map(|(token, _)| token.id)
            .collect()
    }

    fn plain_added_tokens(&self) -> impl Iterator<Item = &AddedToken> {
        self.spec().added_tokens.iter().filter(|token| !token.special)
    }

    /// The markers of one call.
    #[inline]
    pub(crate) fn markers<'a>(&'a self, trust: Trust<'_>, options: &'a EncodeOptions) -> Cow<'a, [u32]> {
        match trust {
            Trust::All => Cow::Borrowed(&[]),
            _ if !options.has_chat_markers => Cow::Borrowed(&options.markers),
            _ if options.markers.is_empty() => Cow::Borrowed(self.chat_markers()),
            _ => Cow::Owned([&options.markers, self.chat_markers()].concat()),
        }
    }
}

/// A template's text and strings without its code and comments, with a NUL between them.
///
/// ```text
/// <a>{# <b> #}{{ '<c>' + d }}   gives   <a>␀␀<c>␀
/// ```
fn literal_text(template: &str) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some((start, closer)) = next_tag(rest) {
        text += &rest[..start];
        text.push('\0');
        let inside = &rest[start + 2..];
        rest = match closer {
            "#}" => inside.split_once(closer).map_or("", |(_, after)| after),
            _ => copy_strings(inside, closer, &mut text),
        };
    }
    text + rest
}

/// Where the next tag starts, and what will close it.
fn next_tag(text: &str) -> Option<(usize, &'static str)> {
    text.match_indices('{').find_map(|(at, _)| match text.as_bytes().get(at + 1)? {
        b'{' => Some((at, "}}")),
        b'%' => Some((at, "%}")),
        b'#' => Some((at, "#}")),
        _ => None,
    })
}

/// Appends the strings in a tag's code, and returns what follows the tag.
fn copy_strings<'a>(code: &'a str, closer: &str, text: &mut String) -> &'a str {
    let mut chars = code.chars();
    let mut open_braces = 0_usize;
    loop {
        if open_braces == 0
            && let Some(after) = chars.as_str().strip_prefix(closer)
        {
            return after;
        }
        match chars.next() {
            None => return "",
            Some('{') => open_braces += 1,
            Some('}') => open_braces = open_braces.saturating_sub(1),
            Some(quote @ ('\'' | '"')) => {
                while let Some(c) = chars.next().filter(|&c| c != quote) {
                    text.extend(if c == '\\' { escaped(&mut chars) } else { Some(c) });
                }
                text.push('\0');
            }
            Some(_) => {}
        }
    }
}

/// The character that a backslash stands for with what follows it.
fn escaped(chars: &mut std::str::Chars<'_>) -> Option<char> {
    let digits = match chars.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        other => return Some(other),
    };
    let (number, rest) = chars.as_str().split_at_checked(digits)?;
    *chars = rest.chars();
    char::from_u32(u32::from_str_radix(number, 16).ok()?)
}
