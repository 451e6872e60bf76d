//! A list of mutators on the first line. The rest of the input is every table or lexicon that it names.

#![no_main]

use std::io::Cursor;

use tok::mutators::{Reader, Registry, Seed};
use tok_fuzz::sow;

const DIALOGUES: &str = "text:I like big dogs.\\nTheir 2 cats ran, é!\tlabels:Two cats?\tlabel_candidates:Two cats?|No\n\
    text:__SILENCE__\tlabels:Bye\tepisode_done:True\ntext:\tlabels:big dogs\tepisode_done:True\n";
const FILES: [&str; 3] = [
    "big,large,huge\nbig dogs,\"hounds, mostly\"\n",
    "THEIR  DH EH1 R\nTHERE  DH EH1 R\nTWO(2)  T UW1\nTOO  T UW1\n",
    "big a 1 0 1 1 00000000\n00000000 00 a 02 big 0 large(a) 0 000 | of size\n",
];

/// Each mutator with all its parameters, as its help gives them.
fn seeds() -> Vec<String> {
    let mut seeds = vec!["flatten, word_shuffle + word_reverse".to_owned()];
    for entry in Registry::new().entries() {
        let help = entry.to_string();
        let given: Vec<_> = help.lines().skip(2).filter_map(|line| line.split_whitespace().next()).collect();
        let usual: Vec<_> = given.iter().copied().filter(|given| !given.ends_with("...")).collect();
        for arguments in [given.join(","), usual.join(","), "1".into()] {
            seeds.extend(FILES.map(|file| format!("{}({arguments})\n{file}", entry.name())));
        }
    }
    seeds
}

libfuzzer_sys::fuzz_target!(init: sow("mutator_list", seeds()), |data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    let (list, file) = text.split_once('\n').unwrap_or((&text, ""));
    let file = file.to_owned();
    let registry = Registry::new().open_files_with(move |_| Ok(Box::new(Cursor::new(file.clone()))));
    if let Ok(pipeline) = registry.parse(list) {
        pipeline.apply(Reader::new("", DIALOGUES.as_bytes()), Seed::new(0)).take(100).count();
    }
});
