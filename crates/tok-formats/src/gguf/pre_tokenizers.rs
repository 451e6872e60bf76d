//! What each of llama.cpp's pre-tokenizer names stands for.
//!
//! The patterns say what llama.cpp does, which is not always what the model's makers did. It knows no case outside
//! ASCII, and in a range of characters it never matches whitespace outside ASCII.

use tok_pipeline::spec::{Behavior, Normalizer, Pattern, Splitter};
use tok_pretokenize::patterns::GPT2;

/// What the merges start from.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Alphabet {
    /// Bytes, in GPT-2's alphabet.
    #[default]
    Bytes,
    /// Characters, with `▁` for a space and byte fallback.
    Marked,
    /// Characters, with an unknown token.
    Plain,
}

#[derive(Default)]
pub(super) struct PreTokenizer {
    pub(super) normalizers: Vec<Normalizer>,
    pub(super) splitters: Vec<Splitter>,
    pub(super) alphabet: Alphabet,
    pub(super) whole_piece_first: bool,
    /// Defaults, which the file can overrule.
    pub(super) add_bos: bool,
    pub(super) add_sep: bool,
    pub(super) always_bos: bool,
}

const ENDING: &str = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])";
const LEAD: &str = r"[^\r\n\p{L}\p{N}]?";
const SIGNS: &str = r" ?[^\s\p{L}\p{N}]+[\r\n]*";
const SIGNS_AND_SLASHES: &str = r" ?[^\s\p{L}\p{N}]+[\r\n/]*";
const SPACES: &str = r"\s*[\r\n]+|\s+(?!\S)|\s+";
const DIGIT: &str = r"\p{N}";
const DIGITS: &str = r"\p{N}{1,3}";
const DIGITS_FROM_RIGHT: &str = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))";
const THREE_DIGITS: &str = "[0-9][0-9][0-9]";
const LINES: &str = r"[^\n]+|\n+";
const BLOOM: &str = r" ?[^(\s|.,!?…。，、।۔،)]+";
const HAN_AND_KANA: &str = r"[\x{4E00}-\x{9FA5}\x{3040}-\x{30FF}]+";
const DEEPSEEK_WIDE: &str = r"[\x{800}-\x{9FA5}\x{AC00}-\x{D7FF}&&\S]+";
const DEEPSEEK_SIGNS: &str =
    r"\s?[!-/:-~\x{FF01}-\x{FF0F}\x{FF1A}-\x{FF5E}\x{2018}-\x{201F}\x{3001}\x{3002}]+";
const DEEPSEEK_WORDS: &str = r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+";
const DEEPSEEK_LETTERS: &str = concat!(
    r"\s?[A-Za-z\x{B5}\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{1BA}\x{1BC}-\x{1BF}\x{1C4}-\x{293}",
    r"\x{295}-\x{2AF}\x{370}-\x{373}\x{376}\x{377}\x{37B}-\x{37D}\x{37F}\x{386}\x{388}-\x{38A}\x{38C}",
    r"\x{38E}-\x{3A1}\x{3A3}-\x{3F5}\x{3F7}-\x{481}\x{48A}-\x{52F}\x{531}-\x{556}\x{10A0}-\x{10C5}",
    r"\x{13A0}-\x{13F5}\x{13F8}-\x{13FD}\x{1C90}-\x{1CBA}\x{1CBD}-\x{1CBF}\x{1D00}-\x{1D2B}",
    r"\x{1D6B}-\x{1D77}\x{1D79}-\x{1D9A}\x{1E00}-\x{1F15}\x{1F18}-\x{1F1D}\x{1F20}-\x{1F45}",
    r"\x{1F48}-\x{1F4D}\x{1F50}-\x{1F57}\x{1F59}\x{1F5B}\x{1F5D}\x{1F5F}-\x{1F7D}\x{1F80}-\x{1FB4}",
    r"\x{1FB6}-\x{1FBC}\x{1FBE}\x{1FC2}-\x{1FC4}\x{1FC6}-\x{1FCC}\x{1FD0}-\x{1FD3}\x{1FD6}-\x{1FDB}",
    r"\x{1FE0}-\x{1FEC}\x{1FF2}-\x{1FF4}\x{1FF6}-\x{1FFC}\x{2102}\x{2107}\x{210A}-\x{2113}\x{2115}",
    r"\x{2119}-\x{211D}\x{2124}\x{2126}\x{2128}\x{212A}-\x{212D}\x{212F}-\x{2134}\x{2139}\x{213C}-\x{213F}",
    r"\x{2145}-\x{2149}\x{214E}\x{2183}\x{2184}\x{2C00}-\x{2C7B}\x{2C7E}-\x{2CE4}\x{2CEB}-\x{2CEE}\x{2CF2}",
    r"\x{2CF3}\x{A640}-\x{A66D}\x{A680}-\x{A69B}\x{A722}-\x{A76F}\x{A771}-\x{A787}\x{A78B}-\x{A78E}",
    r"\x{AB70}-\x{ABBF}\x{FB00}-\x{FB06}\x{FB13}-\x{FB17}\x{FF21}-\x{FF3A}\x{FF41}-\x{FF5A}",
    r"\x{10400}-\x{1044F}\x{104B0}-\x{104D3}\x{104D8}-\x{104FB}\x{10C80}-\x{10CB2}\x{10CC0}-\x{10CF2}",
    r"\x{118A0}-\x{118DF}\x{1E900}-\x{1E943}]+",
);
const AFMOE_SCRIPTS: &str = concat!(
    r"[\x{4E00}-\x{9FFF}\x{3400}-\x{4DBF}\x{8C48}-\x{FAFF}\x{3040}-\x{309F}\x{30A0}-\x{30FF}",
    r"\x{FF65}-\x{FF9F}\x{2F00}-\x{2FDF}\x{E40}-\x{E7F}\x{E80}-\x{EFF}\x{1780}-\x{17FF}\x{1000}-\x{109F}",
    r"\x{AA60}-\x{AA7F}\x{A9E0}-\x{A9FF}\x{AC00}-\x{D7AF}\x{1100}-\x{11FF}]+",
);
const YOUTU_SCRIPTS: &str = concat!(
    r"[\x{AC00}-\x{D7A3}\x{3131}-\x{318E}]+|[\x{FF01}\x{2026}\x{201C}\x{201D}\x{2018}\x{2019}\x{2014}",
    r"\x{FF1A}\x{FF1B}\x{FF0C}\x{3001}-\x{303F}\x{FE30}-\x{FE4F}]+|[\x{3105}-\x{312F}]+|[\x{4E00}-\x{9FA5}",
    r"\x{3040}-\x{309F}\x{30A0}-\x{30FF}]+",
);
const KIMI_HAN: &str = r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2EBEF}\x{2F800}-\x{2FA1F}";

/// Llama 3's pattern with other letters or digits.
fn like_llama3(letters: &str, digits: &str) -> String {
    format!("{ENDING}|{LEAD}{letters}|{digits}|{SIGNS}|{SPACES}")
}

/// o200k's pattern, where a word ends before an ASCII capital.
fn by_case(ending: &str, digits: &str) -> String {
    let (upper, lower) = (r"[\p{L}\p{M}&&[^a-z]]", r"[\p{L}\p{M}&&[^A-Z]]");
    format!(
        "{LEAD}{upper}*{lower}+{ending}|{LEAD}{upper}+{lower}*{ending}|{digits}|{SIGNS_AND_SLASHES}|{SPACES}"
    )
}

/// The same where llama.cpp takes every letter for both cases.
fn caseless(rest: &str) -> String {
    format!(r"{LEAD}[\p{{L}}\p{{M}}]+{ENDING}?|{rest}|{SPACES}")
}

fn each(patterns: &[&str]) -> Vec<Splitter> {
    patterns.iter().map(|pattern| split(pattern, Behavior::Isolated)).collect()
}

fn splitters(name: &str) -> Option<Vec<Splitter>> {
    let (llama3, qwen2) = (like_llama3(r"\p{L}+", DIGITS), like_llama3(r"\p{L}+", DIGIT));
    let deepseek3 = format!(r"{DEEPSEEK_WORDS}[\r\n]*|{SPACES}");
    // The first group of digits stays with the text before it.
    let grouped = || vec![split(DIGITS_FROM_RIGHT, Behavior::MergedWithPrevious)];
    Some(match name {
        "" | "default" => each(&[r"[\p{P}$+<=>^~|]+", GPT2, r"\p{N}+", THREE_DIGITS]),
        "gpt-2" | "phi-2" | "jina-es" | "jina-de" | "gigachat" | "jina-v2-es" | "jina-v2-de" | "a.x-4.0"
        | "mellum" | "modern-bert" | "jina-v1-en" | "jina-v2-code" | "roberta-bpe" | "exaone4" | "mpt"
        | "olmo" | "jais" | "trillion" | "granite-docling" => each(&[GPT2]),
        "starcoder" | "refact" | "command-r" | "smollm" | "codeshell" | "exaone" | "minerva-7b"
        | "mellum2" => each(&[DIGIT, GPT2]),
        "falcon" => each(&[r"[\p{P}$+<=>^~|`]+", GPT2, THREE_DIGITS]),
        "chameleon" => each(&[
            "<sentinel:[0-9]+>",
            "IMGIMG[A-I]{1,4}Z",
            r"[\t\n]|    |  ",
            DIGIT,
            r"[\p{P}!-/:-@\[-`{-~]",
            GPT2,
        ]),
        "llama3" | "llama-v3" | "llama-bpe" | "falcon3" | "falcon-h1" | "midm-2.0" | "jina-v5-nano"
        | "lfm2" | "dbrx" | "smaug-bpe" | "chatglm-bpe" | "glm4" | "glm5" => each(&[&llama3]),
        "qwen2" | "deepseek-r1-qwen" | "kormo" | "f2llmv2" | "domyn-edge" | "megrez" | "stablelm2"
        | "hunyuan" | "solar-open" | "grok-2" | "bailingmoe" | "bailingmoe2" | "llada-moe" => each(&[&qwen2]),
        "qwen35" => each(&[&format!(
            r"{ENDING}|{LEAD}[\p{{L}}\p{{M}}]+|{DIGIT}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{SPACES}"
        )]),
        "laguna" => each(&[LINES, &qwen2]),
        "minicpm5" => each(&[DIGITS, &like_llama3(r"\p{L}+", r"\p{N}+")]),
        "k2-horizon" => each(&[&like_llama3(r"[\p{L}\p{M}\x{200C}\x{200D}]+", DIGITS)]),
        "ufakzeka" => each(&[&format!(r"{LEAD}\p{{L}}+|{DIGIT}|{SIGNS}|{SPACES}")]),
        "seed-coder" => each(&[&format!(r"{ENDING}|{LEAD}\p{{L}}+|{DIGIT}| ?[^\s\p{{L}}\p{{N}}]+|{SPACES}")]),
        "exaone-moe" => {
            let words = r"\p{L}(?:[\p{L}\p{M}]| \p{L})*";
            each(&[&format!(r"{ENDING}|{LEAD}{words}|{DIGIT}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]?|{SPACES}")])
        }
        "jais-2" => {
            let runs = (2..=9).rev().map(|power| format!(r"\s{{{}}}(?!\S)|", 1 << power));
            let spaces = runs.collect::<String>() + r"\s{1,2}(?!\S)|\s";
            each(&[&format!(r"{ENDING}|{LEAD}\p{{L}}+|{DIGITS}|{SIGNS}|\s*[\r\n]+|{spaces}")])
        }
        "kimi-k2" => each(&[&format!(
            r"[{KIMI_HAN}]+|{LEAD}[\p{{L}}&&[^{KIMI_HAN}]]+{ENDING}?|{DIGITS}|{SIGNS}|{SPACES}"
        )]),
        "deepseek-llm" => {
            each(&[r"[\r\n]", DEEPSEEK_LETTERS, DEEPSEEK_SIGNS, r"\s+\z", DEEPSEEK_WIDE, r"\p{N}+"])
        }
        "deepseek-coder" => each(&[r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", DEEPSEEK_WIDE, DIGIT]),
        "deepseek-v3" | "hunyuan-dense" | "joyai-llm" | "hy_v4" => each(&[DIGITS, HAN_AND_KANA, &deepseek3]),
        "spark2_5" => {
            each(&[DIGITS, HAN_AND_KANA, &format!(r"{DEEPSEEK_WORDS}|[\r\n]|\s+(?!\S)|\s+"), DIGIT])
        }
        "afmoe" => [grouped(), each(&[AFMOE_SCRIPTS, &deepseek3])].concat(),
        "tekken" | "pixtral" | "nemotron-3.5-embed" => each(&[&by_case("", DIGIT)]),
        "tekken-num3" => each(&[&by_case("", &format!(r"{DIGITS_FROM_RIGHT}|\p{{N}}{{1,2}}"))]),
        "gpt-4o"
        | "llama4"
        | "kanana2"
        | "talkie"
        | "inkling2"
        | "minimax-m2"
        | "granite-embed-multi-97m" => each(&[&by_case(&format!("{ENDING}?"), DIGITS)]),
        "flint" => each(&[DIGITS, HAN_AND_KANA, &caseless(r" ?[\p{P}\p{S}]+[\r\n]*")]),
        "youtu" => each(&[YOUTU_SCRIPTS, &caseless(&format!("{DIGIT}|{SIGNS_AND_SLASHES}"))]),
        "tiny_aya" | "cohere2moe" => {
            [grouped(), each(&[&caseless(&format!("{DIGITS}|{SIGNS_AND_SLASHES}"))])].concat()
        }
        "poro-chat" | "bloom" | "gpt3-finnish" => each(&[BLOOM]),
        "viking" => each(&[BLOOM, DIGIT]),
        "superbpe" => vec![
            split(r"\p{N}+", Behavior::Isolated),
            split("[0-9]{3}(?=(?:[0-9]{3})*(?![0-9]))", Behavior::MergedWithNext),
        ],
        "zonos3" => each(&[r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)"]),
        "gemma4" | "granite-embed-multi-311m" | "sarvam-moe" | "domyn-small" => each(&[LINES]),
        "mmbert" => vec![split(LINES, Behavior::Isolated), split("▁", Behavior::MergedWithNext)],
        "soprano" => each(&[DIGIT, r"\s+|[\p{L}\p{N}_]+|[^\p{L}\p{N}_\s]+"]),
        _ => return None,
    })
}

pub(super) fn named(name: &str) -> Option<PreTokenizer> {
    let among = |names: &str| names.split(' ').any(|known| known == name);
    let replace = |regex: &str, with: &str| Normalizer::Replace(Pattern::Regex(regex.into()), with.into());
    let is_llama3_or_tekken = among(
        "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 jina-v5-nano lfm2 tekken pixtral tekken-num3 \
         nemotron-3.5-embed",
    );
    let is_gemma4 = among("gemma4 granite-embed-multi-311m");
    Some(PreTokenizer {
        splitters: splitters(name)?,
        normalizers: match name {
            "nemotron-3.5-embed" => vec![replace(r"(?<=[\[<])\x{200C}", "")],
            "mmbert" => vec![replace(r"(?<![^\n])(?=[^\n ▁])", " ")],
            "soprano" => vec![replace(r"\s+", " "), Normalizer::Lowercase],
            _ => Vec::new(),
        },
        alphabet: match name {
            _ if is_gemma4 || among("mmbert sarvam-moe domyn-small") => Alphabet::Marked,
            "soprano" => Alphabet::Plain,
            _ => Alphabet::Bytes,
        },
        whole_piece_first: is_llama3_or_tekken
            || among("minicpm5 youtu glm4 glm5 inkling2 granite-embed-multi-97m"),
        add_bos: is_llama3_or_tekken || name == "chameleon",
        add_sep: among("jina-v1-en jina-v2-code roberta-bpe"),
        always_bos: is_gemma4,
    })
}

pub(super) fn split(regex: &str, behavior: Behavior) -> Splitter {
    Splitter::Pattern { pattern: Pattern::Regex(regex.into()), behavior, invert: false }
}
