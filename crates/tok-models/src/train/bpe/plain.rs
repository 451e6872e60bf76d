//! The plain twin: counts everything again before each merge.

use std::collections::BTreeMap;

use super::merger::Merger;
use super::score::Rule;
use super::symbols::Symbols;
use crate::Merge;

pub(super) struct Plain {
    rule: Rule,
    words: Vec<(Vec<u32>, u64)>,
}

impl Plain {
    pub(super) fn new(rule: Rule) -> Self {
        Self { rule, words: Vec::new() }
    }
}

impl Merger for Plain {
    fn push(&mut self, symbols: &[u32], count: u64) {
        self.words.push((symbols.to_vec(), count));
    }

    fn best(&mut self, symbols: &Symbols) -> Option<[u32; 2]> {
        let (mut singles, mut pairs) = (vec![0; symbols.len()], BTreeMap::new());
        for (word, count) in &self.words {
            word.iter().for_each(|&symbol| singles[symbol as usize] += count);
            for pair in word.windows(2) {
                let place = pairs.len();
                pairs.entry([pair[0], pair[1]]).or_insert((0, place)).0 += count;
            }
        }
        let total = singles.iter().sum();
        pairs
            .into_iter()
            .filter(|&([left, right], (count, _))| {
                count >= self.rule.min_count && symbols.can_join(left, right)
            })
            .max_by_key(|&(pair, (count, place))| {
                self.rule.rank(pair, count, place, |symbol| singles[symbol as usize], total)
            })
            .map(|(pair, _)| pair)
    }

    fn merge(&mut self, merge: Merge) {
        for (word, _) in &mut self.words {
            let mut at = 0;
            while at + 1 < word.len() {
                if word[at..at + 2] == [merge.left, merge.right] {
                    word.splice(at..at + 2, [merge.result]);
                }
                at += 1;
            }
        }
    }
}
