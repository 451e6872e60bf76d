//! Small GGUF files, one of each kind. The fuzz target starts from them too.

#[derive(Clone)]
pub enum Value {
    Text(&'static str),
    Number(u32),
    Flag(bool),
    Texts(Vec<&'static str>),
    Integers(Vec<i32>),
    Floats(Vec<f32>),
}

pub use Value::*;

/// A key that starts with a dot is under `tokenizer.ggml`.
pub type Entries = Vec<(&'static str, Value)>;

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

fn array(kind: u8, items: Vec<Vec<u8>>) -> Vec<u8> {
    [&[9, 0, 0, 0, kind, 0, 0, 0], &(items.len() as u64).to_le_bytes(), &items.concat()[..]].concat()
}

pub fn file(entries: &Entries) -> Vec<u8> {
    let mut bytes = [&b"GGUF\x03\0\0\0"[..], &[0; 8], &(entries.len() as u64).to_le_bytes()].concat();
    for (key, value) in entries {
        bytes.extend(string(&format!("{}{key}", if key.starts_with('.') { "tokenizer.ggml" } else { "" })));
        bytes.extend(match value {
            Text(text) => [vec![8, 0, 0, 0], string(text)].concat(),
            Number(number) => [[4, 0, 0, 0], number.to_le_bytes()].concat(),
            Flag(flag) => vec![7, 0, 0, 0, u8::from(*flag)],
            Texts(texts) => array(8, texts.iter().map(|text| string(text)).collect()),
            Integers(numbers) => array(5, numbers.iter().map(|it| it.to_le_bytes().into()).collect()),
            Floats(numbers) => array(6, numbers.iter().map(|it| it.to_le_bytes().into()).collect()),
        });
    }
    bytes
}

fn texts(texts: &'static str) -> Value {
    Texts(texts.split(' ').collect())
}

pub fn bpe(pre_tokenizer: &'static str) -> Entries {
    vec![
        (".model", Text("gpt2")),
        (".pre", Text(pre_tokenizer)),
        (".tokens", texts("<b> <|im_end|> ö Ġ a b 1 ab Ġab 11 ba")),
        (".token_type", Integers(vec![3, 1, 4, 1, 1, 1, 1, 1, 1, 1, 1])),
        (".merges", Texts(vec!["a b", "b a", "Ġ ab", "1 1", "a b"])),
        (".bos_token_id", Number(0)),
        (".eos_token_id", Number(1)),
        ("general.architecture", Text("toy")),
        ("toy.context_length", Number(64)),
        ("tokenizer.chat_template", Text("{{ bos_token }}")),
        ("tokenizer.chat_template.tool_use", Text("tools")),
    ]
}

/// For the kinds `llama` and `t5`.
pub fn pieces(kind: &'static str) -> Entries {
    vec![
        (".model", Text(kind)),
        (".tokens", texts("<unk> <s> </s> ▁ a b ▁a ab")),
        (".token_type", Integers(vec![2, 3, 3, 1, 1, 1, 1, 1])),
        (".scores", Floats(vec![0.0, 0.0, 0.0, -5.0, -4.0, -1.0, -3.0, -2.0])),
        (".unknown_token_id", Number(0)),
        (".eos_token_id", Number(2)),
        (".add_space_prefix", Flag(true)),
    ]
}

pub fn wordpiece() -> Entries {
    vec![
        (".model", Text("bert")),
        (".tokens", texts("[UNK] [CLS] [SEP] ▁a b ▁! ▁\u{1112}")),
        (".token_type", Integers(vec![3, 3, 3, 1, 1, 1, 1])),
        (".unknown_token_id", Number(0)),
        (".bos_token_id", Number(1)),
        (".seperator_token_id", Number(2)),
    ]
}

pub fn all() -> [Vec<u8>; 4] {
    [bpe("llama3"), pieces("llama"), pieces("t5"), wordpiece()].map(|entries| file(&entries))
}
