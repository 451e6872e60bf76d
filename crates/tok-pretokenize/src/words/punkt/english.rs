//! A small model of English, for use where NLTK's data isn't installed.

use super::Punkt;
use super::decide::SMALL_INSIDE;

const ABBREVIATIONS: &str = "mr mrs ms messrs dr prof rev gen col lt maj capt sgt adm gov sen rep jr sr st mt ft \
    jan feb aug sep sept oct nov dec tues wed thurs fri a.m p.m \
    inc corp co ltd bros dept ave blvd u.s u.k u.n u.s.a d.c n.y calif fla \
    e.g i.e vs cf viz approx fig figs eq vol pp ph.d b.a m.a m.d";

/// Words that are capitalized only where a sentence starts.
const STARTERS: &str = "the this that these those there then it he she we they you his her its our their an \
    but and however yet so thus also if when while although since because after before in on at for as to with \
    what why how some many most all each";

impl Punkt {
    /// A short list of English abbreviations, and of the words that start a sentence even after one.
    pub fn english() -> Self {
        let words = |list: &'static str| list.split(' ').map(String::from);
        Self {
            abbreviations: words(ABBREVIATIONS).collect(),
            collocations: Default::default(),
            starters: Default::default(),
            cases: words(STARTERS).map(|word| (word, SMALL_INSIDE)).collect(),
        }
    }
}
