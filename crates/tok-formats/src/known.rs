//! The well-known rank files. A rank file holds no pattern and no special tokens, so those are listed here.

pub(crate) mod models;
mod specials;
pub(crate) mod whisper;

use tok_pipeline::spec::{AddedToken, Form, Model, Normalizer, Spec, Splitter, Vocab};
use tok_pretokenize::{Dialect, patterns};

use crate::error::Fault;

/// What can be given as a pattern, for error messages.
pub(crate) const PATTERNS: &str =
    "gpt2, cl100k, llama3, qwen, qwen3.5, o200k, tekken, kimi or a regular expression";

pub(crate) struct Known {
    pub(crate) name: &'static str,
    /// Of the ranks, by [`digest`].
    digest: u64,
    pattern: &'static str,
    specials: fn() -> Vec<AddedToken>,
}

const P50K: u64 = 0x8012_6E91_0801_145B;
const O200K: u64 = 0xE59E_E595_5ABB_308D;
const END: &str = "<|endoftext|>";

fn specials(tokens: &[(&str, u32)]) -> Vec<AddedToken> {
    tokens.iter().map(|&(text, id)| AddedToken::special(text, id)).collect()
}

/// The built-in vocabularies, and the other sets that keep their special tokens under any pattern.
static KNOWN: [Known; 7] = [
    Known {
        name: "r50k_base",
        digest: 0x3EAD_39B1_1A17_D7AE,
        pattern: patterns::R50K,
        specials: || specials(&[(END, 50_256)]),
    },
    Known {
        name: "p50k_base",
        digest: P50K,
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
        digest: O200K,
        pattern: patterns::O200K,
        specials: || specials(&[(END, 199_999), ("<|endofprompt|>", 200_018)]),
    },
    Known {
        name: "llama3",
        digest: 0xD101_69DC_5DEC_EADE,
        pattern: patterns::LLAMA3,
        specials: specials::llama3,
    },
    // These two have the ranks of an earlier one, and are found only by name.
    Known {
        name: "p50k_edit",
        digest: P50K,
        pattern: patterns::R50K,
        specials: || {
            specials(&[
                (END, 50_256),
                ("<|fim_prefix|>", 50_281),
                ("<|fim_middle|>", 50_282),
                ("<|fim_suffix|>", 50_283),
            ])
        },
    },
    Known { name: "o200k_harmony", digest: O200K, pattern: patterns::O200K, specials: specials::harmony },
];

/// Sets that are told only where no pattern is given. With one they are plain ranks, as any other file is.
static KNOWN_WITHOUT_PATTERN: [Known; 5] = [
    Known {
        name: "whisper",
        digest: 0xF86E_5ED7_4306_1B77,
        pattern: patterns::GPT2,
        specials: whisper::specials,
    },
    Known {
        name: "llama4",
        digest: 0xD1C4_B425_708F_3542,
        pattern: patterns::O200K,
        specials: specials::llama4,
    },
    Known { name: "qwen", digest: 0xFDA1_BFDE_07EF_F356, pattern: patterns::QWEN, specials: specials::qwen },
    Known {
        name: "qwen3.5",
        digest: 0x647B_86DD_4748_529B,
        pattern: patterns::QWEN3_5,
        specials: specials::qwen3_5,
    },
    Known {
        name: "kimi-k2",
        digest: 0x3F7E_31FC_649E_A909,
        pattern: patterns::KIMI,
        specials: specials::kimi_k2,
    },
];

/// One of those that can be built in, by its own name or a model's.
pub(crate) fn by_name(name: &str) -> Option<&'static Known> {
    let name = models::vocabulary(name).unwrap_or(name);
    KNOWN.iter().find(|known| known.name == name && name != "llama3")
}

pub(crate) fn by_content(vocab: &Vocab, has_pattern: bool) -> Option<&'static Known> {
    let digest = digest(vocab);
    KNOWN
        .iter()
        .chain(KNOWN_WITHOUT_PATTERN.iter().filter(|_| !has_pattern))
        .find(|known| known.digest == digest)
}

/// Whether these are the ranks of a model whose folder has a tokenizer in Python, which does just what we do with them.
pub(crate) fn stands_for_own_code(vocab: &Vocab) -> bool {
    by_content(vocab, false).is_some_and(|known| matches!(known.name, "kimi-k2" | "qwen"))
}

fn digest(vocab: &Vocab) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&crate::arrays::write_vocab(vocab).concat())
}

/// The pattern that a short name stands for, or else `given` itself if it leaves no text out.
pub(crate) fn pattern(given: &str) -> Result<&str, Fault> {
    patterns::resolve(given, Dialect::Tiktoken).map_err(|error| error.to_string())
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
        let mut spec = ranks_spec(vocab, pattern.unwrap_or(self.pattern), (self.specials)());
        match self.name {
            "qwen" | "qwen3.5" => spec.normalizers.push(Normalizer::Form(Form::Nfc)),
            "kimi-k2" => spec.metadata.roles.extend(
                [("bos_token", "[BOS]"), ("eos_token", "[EOS]")]
                    .map(|(role, token)| (role.into(), token.into())),
            ),
            _ => {}
        }
        spec
    }

    /// The name of the first set with the same ranks.
    #[cfg(feature = "builtin")]
    pub(crate) fn ranks(&self) -> &'static str {
        KNOWN.iter().find(|known| known.digest == self.digest).map_or(self.name, |known| known.name)
    }
}
