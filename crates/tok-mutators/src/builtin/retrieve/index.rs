//! An inverted index for BM25. Each term lists its passages with its whole score in each, so a search is only sums.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

use crate::builtin::words;

const K1: f32 = 1.2;
const B: f32 = 0.75;

pub struct Index {
    /// A term is the stem of a word that carries meaning.
    terms: HashMap<String, usize>,
    /// For each term: the passages that have it, in order, and its score in each.
    postings: Vec<Vec<(u32, f32)>>,
    passages: usize,
}

fn term(word: &str) -> Option<String> {
    let key = words::key(word);
    (!words::is_function_word(&key)).then(|| Stemmer::create(Algorithm::English).stem(&key).into_owned())
}

impl Index {
    pub fn new(passages: &[String]) -> Self {
        let (mut terms, mut postings) = (HashMap::new(), Vec::<Vec<(u32, f32)>>::new());
        // Stemming is the slow part, so each spelling is stemmed once.
        let (mut spellings, mut lengths) = (HashMap::new(), vec![0u32; passages.len()]);
        for ((passage, length), number) in passages.iter().zip(&mut lengths).zip(0..) {
            for word in words::spans(passage).into_iter().map(|span| &passage[span]) {
                let known = spellings.entry(word).or_insert_with(|| {
                    let id = *terms.entry(term(word)?).or_insert(postings.len());
                    postings.resize_with(terms.len(), Vec::new);
                    Some(id)
                });
                let Some(id) = *known else { continue };
                *length += 1;
                // Until all lengths are known, the score's place holds the term's frequency.
                match postings[id].last_mut() {
                    Some((last, frequency)) if *last == number => *frequency += 1.0,
                    _ => postings[id].push((number, 1.0)),
                }
            }
        }
        let average =
            (lengths.iter().map(|&length| f64::from(length)).sum::<f64>() / passages.len() as f64) as f32;
        for list in &mut postings {
            let (all, having) = (passages.len() as f32, list.len() as f32);
            let rarity = (1.0 + (all - having + 0.5) / (having + 0.5)).ln();
            for (passage, value) in list {
                let damping = K1 * (1.0 - B + B * (lengths[*passage as usize] as f32 / average));
                // However common the term, a passage that has it must score above one that doesn't.
                *value = (rarity * (*value * (K1 + 1.0) / (*value + damping))).max(f32::MIN_POSITIVE);
            }
        }
        Self { terms, postings, passages: passages.len() }
    }

    /// Up to `count` passages that share a term with the query, the best first. Of two equals the earlier wins.
    pub fn best(&self, query: &str, count: usize) -> Vec<usize> {
        let mut scores = vec![0.0f32; self.passages];
        for id in words::spans(query).into_iter().filter_map(|span| self.terms.get(&term(&query[span])?)) {
            self.postings[*id].iter().for_each(|&(passage, score)| scores[passage as usize] += score);
        }
        let keep_best = |found: &mut Vec<usize>| {
            found.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            found.truncate(count);
        };
        // A passage needs more than `bar` to be among the best so far.
        let (mut found, mut bar) = (Vec::new(), 0.0);
        for (passage, &score) in scores.iter().enumerate() {
            if score > bar {
                found.push(passage);
                if found.len() / 2 >= count {
                    keep_best(&mut found);
                    bar = found.last().map_or(f32::INFINITY, |&worst| scores[worst]);
                }
            }
        }
        keep_best(&mut found);
        found
    }
}

#[cfg(test)]
mod tests {
    use bm25::{Embedder, EmbedderBuilder, Scorer};
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    struct Terms;

    impl bm25::Tokenizer for Terms {
        fn tokenize(&self, text: &str) -> Vec<String> {
            words::spans(text).into_iter().filter_map(|span| term(&text[span])).collect()
        }
    }

    proptest! {
        #[test]
        fn it_ranks_as_the_bm25_crate_does(
            passages in vec("((tea|Teas|cup|the|milk|hot|é[ab]) ){0,9}", 1..40),
            query in "((tea|cups|the|milk|éa|other) ){0,5}",
            count in 0..6usize,
        ) {
            let corpus: Vec<&str> = passages.iter().map(String::as_str).collect();
            let embedder: Embedder<u64, Terms> = EmbedderBuilder::with_tokenizer_and_fit_to_corpus(Terms, &corpus).build();
            let mut scorer = Scorer::new();
            corpus.iter().enumerate().for_each(|(index, passage)| scorer.upsert(&index, embedder.embed(passage)));
            let mut expected = scorer.matches(&embedder.embed(&query));
            expected.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.id.cmp(&b.id)));
            let expected: Vec<usize> = expected.iter().take(count).map(|hit| hit.id).collect();
            prop_assert_eq!(Index::new(&passages).best(&query, count), expected);
        }
    }
}
