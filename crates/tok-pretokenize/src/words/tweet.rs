//! NLTK's tokenizer for casual text: tidy the text, scan it, and trace each token back to the original.

mod entities;
mod scan;
mod tidy;
mod url;

use std::borrow::Cow;

use self::scan::Scanner;
use self::tidy::Tidied;
use super::Word;
use super::chars::is_letter_or_number;

/// The options of NLTK's `TweetTokenizer`, with its defaults. [`Choices`](super::Choices) sets others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TweetOptions {
    /// With `false`, tokens are lowercased, except those that hold an emoticon.
    pub(super) preserve_case: bool,
    /// Cuts each run of one character down to three: `waaaaay` becomes `waaay`.
    pub(super) reduce_len: bool,
    /// Drops `@handles`.
    pub(super) strip_handles: bool,
    /// Keeps a phone number whole, spaces and all.
    pub(super) match_phone_numbers: bool,
}

impl Default for TweetOptions {
    fn default() -> Self {
        Self { preserve_case: true, reduce_len: false, strip_handles: false, match_phone_numbers: true }
    }
}

pub(super) fn tokenize<'a>(source: &'a str, options: &TweetOptions, plain: bool, out: &mut Vec<Word<'a>>) {
    // Indentation is the commonest run of one character, and no rule looks at it.
    let indent = if plain { 0 } else { source.len() - source.trim_start().len() };
    let mut tidied = Tidied::new(&source[indent..]);
    tidied.replace(|text| entities::find(text).collect());
    if options.strip_handles {
        tidied.replace(tidy::handles);
    }
    tidied.replace(|text| tidy::long_runs(text, |c| !is_letter_or_number(c) || options.reduce_len));

    let text = tidied.text();
    Scanner::new(text, options.match_phone_numbers, plain).for_each(|found| {
        let mut word = Word::new(source, indent + tidied.start(found.start)..indent + tidied.end(found.end));
        if tidied.is_changed() && word.text != text[found.clone()] {
            word.text = Cow::Owned(text[found].to_owned());
        }
        if !options.preserve_case && has_case_to_lose(&word.text) {
            word.text = Cow::Owned(word.text.to_lowercase());
        }
        out.push(word);
    });
}

fn has_case_to_lose(token: &str) -> bool {
    token.bytes().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii())
        && !token.char_indices().any(|(at, _)| scan::emoticon(&token[at..]).is_some())
}
