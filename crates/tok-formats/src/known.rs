//! The well-known rank files. A rank file holds no pattern and no special tokens, so those are listed here.

use tok_pipeline::spec::{AddedToken, Model, Spec, Splitter, Vocab};
use tok_pretokenize::{Dialect, patterns};

pub(crate) struct Known {
    pub(crate) name: &'static str,
    /// Of the ranks, by [`digest`].
    digest: u64,
    pattern: &'static str,
    specials: fn() -> Vec<AddedToken>,
}

const END: &str = "<|endoftext|>";

fn specials(tokens: &[(&str, u32)]) -> Vec<AddedToken> {
    tokens.iter().map(|&(text, id)| AddedToken::special(text, id)).collect()
}

/// As the llama-models package names them.
fn llama3_specials() -> Vec<AddedToken> {
    let reserved = |n: usize| format!("reserved_special_token_{n}");
    let named = [
        "finetune_right_pad_id",
        "step_id",
        "start_header_id",
        "end_header_id",
        "eom_id",
        "eot_id",
        "python_tag",
        "image",
    ];
    let names = ["begin_of_text".into(), "end_of_text".into(), reserved(0), reserved(1)].into_iter();
    let names = names.chain(named.map(String::from)).chain((2..).map(reserved));
    names.zip(128_000..128_256).map(|(name, id)| AddedToken::special(&format!("<|{name}|>"), id)).collect()
}

static KNOWN: [Known; 5] = [
    Known {
        name: "r50k_base",
        digest: 0x3EAD_39B1_1A17_D7AE,
        pattern: patterns::R50K,
        specials: || specials(&[(END, 50_256)]),
    },
    Known {
        name: "p50k_base",
        digest: 0x8012_6E91_0801_145B,
        pattern: patterns::R50K,
        specials: || specials(&[(END, 50_256)]),
    },
    Known {
        name: "cl100k_base",
        digest: 0x9F68_E8B2_C06A_503A,
        pattern: patterns::CL100K,
        specials: || {
            let infill =
                [("<|fim_prefix|>", 100_258), ("<|fim_middle|>", 100_259), ("<|fim_suffix|>", 100_260)];
            specials(&[&[(END, 100_257)], &infill[..], &[("<|endofprompt|>", 100_276)]].concat())
        },
    },
    Known {
        name: "o200k_base",
        digest: 0xE59E_E595_5ABB_308D,
        pattern: patterns::O200K,
        specials: || specials(&[(END, 199_999), ("<|endofprompt|>", 200_018)]),
    },
    Known {
        name: "llama3",
        digest: 0xD101_69DC_5DEC_EADE,
        pattern: patterns::LLAMA3,
        specials: llama3_specials,
    },
];

/// One of those that can be built in.
pub(crate) fn by_name(name: &str) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.name == name && name.ends_with("_base"))
}

pub(crate) fn by_content(vocab: &Vocab) -> Option<&'static Known> {
    let digest = digest(vocab);
    KNOWN.iter().find(|known| known.digest == digest)
}

fn digest(vocab: &Vocab) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&crate::arrays::write_vocab(vocab).concat())
}

/// The pattern that a short name stands for, or else `pattern` itself.
pub(crate) fn pattern(pattern: &str) -> &str {
    patterns::named(pattern, Dialect::Tiktoken).unwrap_or(pattern)
}

/// The tokenizer that tiktoken makes of ranks, a pattern and special tokens.
pub(crate) fn ranks_spec(vocab: Vocab, pattern: &str, specials: Vec<AddedToken>) -> Spec {
    let mut spec = Spec::new(Model::Ranks(vocab));
    (spec.splitters, spec.added_tokens, spec.decoders) =
        (vec![Splitter::Tiktoken(pattern.to_owned())], specials, Some(Vec::new()));
    spec.name_roles();
    spec
}

impl Known {
    pub(crate) fn spec(&self, vocab: Vocab, pattern: Option<&str>) -> Spec {
        ranks_spec(vocab, pattern.unwrap_or(self.pattern), (self.specials)())
    }
}
