//! The built-in mutators. Each file has a function that lists its own.

mod asr;
mod control;
mod inflect;
mod order;
mod paraphrase;
mod retrieve;
mod scope;
mod stream;
mod substitute;
mod synonym;
mod table;
mod typos;
mod wordnet;
mod words;

use crate::Entry;

pub fn entries() -> Vec<Entry> {
    let lexical = [
        control::entry(),
        substitute::entry(),
        synonym::entry(),
        asr::entry(),
        typos::entry(),
        retrieve::entry(),
        paraphrase::entry(),
    ];
    stream::entries().into_iter().chain(order::entries()).chain(lexical).collect()
}
