//! The counter against its plain twin, which adds one word at a time to one table.

use proptest::prelude::*;

use super::*;
use crate::train::{Config, Kind, WordBoundary, recipe};

/// Checks the words of `texts`, their counts and their order.
fn check(kind: Kind, texts: &[String], threads: usize, max_memory: Option<usize>) {
    let words = recipe::words(&Config::new(kind)).unwrap();
    let sections = || texts.iter().map(|text| Section { text, context: 0 });
    let mut all = Sections::default();
    sections().for_each(|section| all.push(section));
    let expected = words.count_one_by_one(&all).unwrap();

    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let total = pool.install(|| {
        let mut counter = Counter::new(words, max_memory);
        sections().for_each(|section| _ = counter.push(section).unwrap());
        counter.finish(&all).unwrap()
    });
    assert!(total.counts.iter().eq(expected.iter()));
    assert!(total.held_out.iter().eq(expected.iter()));
}

#[test]
fn full_tallies_keep_the_counts_and_the_order() {
    // Each word comes back in a much later block, and there are enough of each length to fill tallies.
    let line = |number: u64| {
        let word = number * 7919 % 250_000;
        format!("{word} the {word:015} {word:016}")
    };
    let lines = Vec::from_iter((0..400_000).map(line));
    for threads in [1, 3] {
        check(Kind::WordLevel, &lines, threads, None);
    }
}

proptest! {
    #[test]
    fn counting_equals_its_twin(
        texts in prop::collection::vec("([ab\\x00é語]{1,3}|a{13,18}|[ \n.]|<unk>){0,400}", 0..6),
        kind in prop::sample::select(vec![
            Kind::ByteBpe,
            Kind::WordLevel,
            Kind::WordPiece(Default::default()),
            Kind::Bpe(WordBoundary::Marker('▁')),
        ]),
        max_memory in prop::option::of(Just(usize::MAX)),
    ) {
        check(kind, &texts, 2, max_memory);
    }
}
