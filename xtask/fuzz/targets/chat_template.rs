//! Chat templates, on a dialogue that tries to smuggle in a control token.

#![no_main]

use std::sync::LazyLock;

use tok::Tokenizer;
use tok::chat::{Chat, ChatOptions, Dialogue};
use tok::spec::{AddedToken, Model, Spec, Splitter, Vocab};
use tok_fuzz::sow;

const SEEDS: [&str; 4] = [
    "{% for m in messages %}<s>{{ m.role + '\n' + m['content'] | trim }}{% if not loop.last %} {% endif %}{% endfor %}",
    "{% for m in messages[1:] %}{% generation %}{{ m.content.split(' ')[-1].strip() ~ 1 }}{% endgeneration %}{% endfor %}",
    "{% set ns = namespace(a='-' * 2) %}{% macro f(x) %}{{ x | tojson(indent=2) }}{% endmacro %}\
     {% for i in range(3) %}{% set ns.a = ns.a + f(messages) %}{% endfor %}{{ ns.a | replace('a', 'b') | indent(2) }}",
    "{% set a %}{{ messages | map(attribute='role') | join(', ') }}{% endset %}{{ '%s' | format(a) }}{{ [a] * 2 }}\
     {{ '{}'.format({'k': a}) }}{{ strftime_now('%Y') }}{{ messages | batch(2) | list }}",
];
const DIALOGUE: &str = r#"[{"role":"system","content":"é"},{"role":"user","content":" a <s> b"},
    {"role":"assistant","content":"a b"}]"#;

static TOKENIZER: LazyLock<Tokenizer> = LazyLock::new(|| {
    let vocab = Vocab::from_tokens(["?", "a", "b"]).unwrap();
    let mut spec = Spec::new(Model::WordLevel { vocab, unknown: Some(0) });
    (spec.added_tokens, spec.splitters) = (vec![AddedToken::special("<s>", 3)], vec![Splitter::Whitespace]);
    Tokenizer::new(spec).unwrap()
});

libfuzzer_sys::fuzz_target!(init: sow("chat_template", SEEDS), |data: &[u8]| {
    let options = ChatOptions::new().template(String::from_utf8_lossy(data)).fuel(20_000);
    if let Ok(chat) = Chat::new(&TOKENIZER, options) {
        let _ = chat.encode(&Dialogue::from_json(DIALOGUE).unwrap());
    }
});
