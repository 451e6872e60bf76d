//! Rule files for the spaCy word tokenizer, each held to the plain twin.

#![no_main]

use tok::pretokenize::words::{Spacy, WordTokenizer};
use tok_fuzz::{generate, sow};

const SEEDS: [&str; 3] = [
    r#"{"extends":"en","exceptions":{"gimme":["gim","me"]}}"#,
    r#"{"prefixes":["\\(","^[$é]"],"suffixes":["\\)","(?<=[0-9])km","'s$"],"infixes":["(?<=\\w)-+(?=\\w)","\\.{2,}"]}"#,
    r##"{"exceptions":{"a b":["a"," ","b"],":)":[":)"]},"token_match":"#\\w+","url_match":"(?i)https?://\\S+\\Z"}"##,
];

libfuzzer_sys::fuzz_target!(init: sow("rule_file", SEEDS), |data: &[u8]| {
    let json = String::from_utf8_lossy(data);
    let Ok(rules) = Spacy::from_json(&json) else { return };
    let text = format!("(gimme) 5km a-b... #x http://a.b :) a b {} {json:.200}", generate::ATOMS.concat());
    let _ = rules.explain(&text);
    let tokenizer = WordTokenizer::spacy(rules);
    if let (Ok(words), Ok(plain)) = (tokenizer.tokenize(&text), tokenizer.plain().tokenize(&text)) {
        assert_eq!(words, plain);
        assert!(words.iter().all(|word| !word.range.is_empty() && text.get(word.range.clone()).is_some()));
        assert!(words.is_sorted_by(|a, b| a.range.end <= b.range.start));
    }
});
