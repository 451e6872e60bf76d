//! The symbols that words start as, before any merge.

use std::collections::BTreeSet;

use ahash::AHashMap;

use super::symbols::Symbols;
use crate::BpeOptions;
use crate::train::{Options, WordCounts, alphabet};

/// Stands in a spelled word for a character that has no token. Nothing merges across it.
pub(super) const GAP: u32 = u32::MAX;

/// A character, and whether it carries the prefix and the suffix.
type Form = (bool, bool, char);

/// Turns a word into its first symbols.
pub(super) enum Speller<'a> {
    Bytes(Vec<u32>),
    Chars { spelling: &'a BpeOptions, ids: AHashMap<Form, u32>, last: Option<u32> },
}

impl<'a> Speller<'a> {
    /// Adds the alphabet to `symbols`: each character bare, and then in the other forms that the words need.
    pub(super) fn new(
        words: &WordCounts,
        spelling: &'a BpeOptions,
        options: &Options,
        symbols: &mut Symbols,
    ) -> Self {
        if spelling.bytes {
            return Self::Bytes((0..=255).map(|byte| symbols.intern(&[byte])).collect());
        }
        let (prefix, suffix) = (&spelling.continuing_prefix, &spelling.end_of_word_suffix);
        let alphabet = alphabet::choose(words, options);
        let mut needed: BTreeSet<Form> = alphabet.iter().map(|&c| (false, false, c)).collect();
        if !prefix.is_empty() || !suffix.is_empty() {
            let seen: ahash::AHashSet<Form> =
                words.iter().flat_map(|(word, _)| forms(word, spelling)).collect();
            needed.extend(seen.into_iter().filter(|form| alphabet.binary_search(&form.2).is_ok()));
            let everywhere = |&c: &char| {
                let (long, short) = (String::from_iter([c; 3]), String::from(c));
                Vec::from_iter(forms(&long, spelling).chain(forms(&short, spelling)))
            };
            needed.extend(options.initial_alphabet.iter().flat_map(everywhere));
            // A character must also be spelled in the places where the corpus happens not to have it, if the size
            // allows. One that is only ever a word of its own may be so by the splitter's rule, as Chinese is in BERT.
            let in_longer_words: ahash::AHashSet<char> = words
                .iter()
                .flat_map(|(word, _)| word.chars().filter(|c| c.len_utf8() < word.len()))
                .collect();
            let may_move = |c: &&char| {
                c.is_lowercase() || c.is_uppercase() || c.is_numeric() || in_longer_words.contains(c)
            };
            let all = &needed | &alphabet.iter().filter(may_move).flat_map(everywhere).collect();
            if options.room(options.reserved.len(), all.len()).is_ok() {
                needed = all;
            }
        }
        let intern = |form @ (continues, ends, c): Form| {
            let (prefix, suffix) =
                (if continues { &**prefix } else { "" }, if ends { &**suffix } else { "" });
            (form, symbols.intern(format!("{prefix}{c}{suffix}").as_bytes()))
        };
        let ids = needed.into_iter().map(intern).collect();
        let last =
            (spelling.separate_suffix && !suffix.is_empty()).then(|| symbols.intern(suffix.as_bytes()));
        Self::Chars { spelling, ids, last }
    }

    /// Adds the characters that stand for bytes to `symbols`, in code point order.
    pub(super) fn in_alphabet(alphabet: &[char; 256], symbols: &mut Symbols) -> Self {
        let mut intern = |c: &char| symbols.intern(c.encode_utf8(&mut [0; 4]).as_bytes());
        for c in BTreeSet::from_iter(alphabet) {
            intern(c);
        }
        Self::Bytes(alphabet.iter().map(intern).collect())
    }

    /// The number of symbols and gaps that a word starts as.
    pub(super) fn length(&self, word: &str) -> usize {
        match self {
            Self::Bytes(_) => word.len(),
            Self::Chars { last, .. } => word.chars().count() + usize::from(last.is_some()),
        }
    }

    pub(super) fn spell(&self, word: &str, out: &mut Vec<u32>) {
        match self {
            Self::Bytes(ids) => out.extend(word.bytes().map(|byte| ids[usize::from(byte)])),
            Self::Chars { spelling, ids, last } => {
                out.extend(forms(word, spelling).map(|form| ids.get(&form).copied().unwrap_or(GAP)));
                out.extend(last);
            }
        }
    }
}

fn forms<'a>(word: &'a str, spelling: &BpeOptions) -> impl Iterator<Item = Form> + use<'a> {
    let prefixed = !spelling.continuing_prefix.is_empty();
    let glued = !spelling.end_of_word_suffix.is_empty() && !spelling.separate_suffix;
    word.char_indices().map(move |(at, c)| (prefixed && at > 0, glued && at + c.len_utf8() == word.len(), c))
}
