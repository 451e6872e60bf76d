//! A small charsmap, built here.

use tok_normalize::Charsmap;

pub const RULES: &[(&str, &str)] = &[
    ("\u{1}", ""),
    ("\t", " "),
    ("\r", " "),
    ("\u{A0}", " "),
    ("\u{A8}", " \u{308}"),
    ("ª", "a"),
    ("ﬁ", "fi"),
    ("▁", " "),
    ("e\u{301}", "é"),
    ("o\u{302}", "ô"),
    ("o\u{302}\u{301}", "ố"),
    ("ｶ", "カ"),
    ("ｶﾞ", "ガ"),
    ("\u{1100}\u{1161}", "가"),
    ("𝐀", "A"),
];

pub fn charsmap_bytes(rules: &[(&str, &str)]) -> Vec<u8> {
    let (mut keys, mut replacements) = (Vec::new(), Vec::new());
    for (key, replacement) in rules {
        keys.push((key.as_bytes(), replacements.len() as u32));
        replacements.extend(replacement.bytes().chain([0]));
    }
    keys.sort();
    let trie = yada::builder::DoubleArrayBuilder::build(&keys).unwrap();
    [(trie.len() as u32).to_le_bytes().to_vec(), trie, replacements].concat()
}

pub fn charsmap(rules: &[(&str, &str)]) -> Charsmap {
    Charsmap::new(&charsmap_bytes(rules)).unwrap()
}
