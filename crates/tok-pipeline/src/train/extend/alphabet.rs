//! The characters that a corpus has and a model lacks.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ahash::AHashMap;
use tok_models::train::{Options, WordCounts};

use crate::Tokenizer;
use crate::spec::Model;
use crate::vocab::Affixes;

/// Rarer characters would take the ids of more useful tokens.
const COVERAGE: f64 = 0.9995;

/// Each as a token, in every form that a word can need, with its share of the corpus. The commonest come first, and no
/// more than the size allows.
pub(super) fn missing(base: &Tokenizer, words: &WordCounts, options: &Options) -> Vec<(String, f64)> {
    let (model, mut counts) = (&base.spec().model, AHashMap::<char, u64>::new());
    if model.is_over_bytes() {
        return Vec::new();
    }
    let mut in_longer_words = BTreeSet::new();
    for (word, count) in words.iter() {
        word.chars().for_each(|c| *counts.entry(c).or_default() += count);
        in_longer_words.extend(word.chars().filter(|c| c.len_utf8() < word.len()));
    }
    let total = counts.values().sum::<u64>().max(1) as f64;
    let mut ranked: Vec<(char, u64)> = counts.into_iter().collect();
    ranked.sort_unstable_by_key(|&(c, count)| (Reverse(count), c));
    let mut left = options.coverage.unwrap_or(COVERAGE) * total;
    ranked.retain(|&(c, count)| {
        let is_needed = left > 0.0 || options.coverage == Some(1.0);
        left -= count as f64;
        // A model that spells a line break in bytes does so on purpose.
        is_needed && !c.is_whitespace() && !c.is_control() && !options.initial_alphabet.contains(&c)
    });

    let Affixes { prefix, mut suffix } = Affixes::of(model);
    if matches!(model, Model::Bpe { options, .. } if options.separate_suffix) {
        suffix = "";
    }
    let asked = BTreeSet::from_iter(&options.initial_alphabet).into_iter().map(|&c| (c, 1));
    let forms = asked.chain(ranked).flat_map(|(c, count)| {
        let prefix =
            if in_longer_words.contains(&c) || options.initial_alphabet.contains(&c) { prefix } else { "" };
        let all = [("", ""), (prefix, ""), ("", suffix), (prefix, suffix)].map(|(a, b)| format!("{a}{c}{b}"));
        BTreeSet::from(all).into_iter().map(move |form| (form, count.max(1) as f64 / total))
    });
    let is_new =
        |(form, _): &(String, f64)| model.vocab().id(form).is_none() && base.token_to_id(form).is_none();
    let room = options.vocab_size.map_or(usize::MAX, |size| size.saturating_sub(base.vocab_size()));
    forms.filter(is_new).take(room).collect()
}
