//! The split patterns of well-known models.

use crate::{Behavior, Dialect, Error, Splitter};

/// The pattern that a user means by `given`: the one with that [name](named), or else `given` itself.
///
/// ```
/// use tok_pretokenize::{Dialect, patterns};
///
/// assert_eq!(patterns::resolve("cl100k_base", Dialect::Tiktoken)?, patterns::CL100K);
/// assert_eq!(patterns::resolve(r"\S+|\s+", Dialect::Tiktoken)?, r"\S+|\s+");
/// assert!(patterns::resolve("cl100", Dialect::Tiktoken).is_err());
/// assert!(patterns::resolve(r"\S+", Dialect::Tiktoken).is_err());
/// # Ok::<(), tok_pretokenize::Error>(())
/// ```
///
/// # Errors
/// If `given` looks like a name and is none. In [`Dialect::Tiktoken`], where only the matches are encoded, also if the
/// pattern is not valid or can leave some text unmatched.
pub fn resolve(given: &str, dialect: Dialect) -> Result<&str, Error> {
    if let Some(pattern) = named(given, dialect) {
        return Ok(pattern);
    }
    let refuse = |reason: String| Err(Error::Pattern { pattern: given.to_owned(), reason });
    let is_name = given.chars().all(|c| c.is_alphanumeric() || "_-./ ".contains(c));
    if given.is_empty() || is_name && given.contains(char::is_alphanumeric) {
        let names = "gpt2, r50k, p50k, cl100k, o200k, llama3, qwen, qwen3.5, tekken and kimi";
        return refuse(format!("no pattern has that name; the names are {names}"));
    }
    if dialect == Dialect::Tiktoken
        && let Some(lost) = unmatched(given)?
    {
        return refuse(format!("it leaves {lost} unmatched, which would get no ids; end it with `|(?s:.)`"));
    }
    Ok(given)
}

/// Text that a tiktoken pattern can leave out, in words for people. An automaton proves that there is none. A pattern
/// without one is only tried on each of some characters, alone and among the others.
fn unmatched(pattern: &str) -> Result<Option<String>, Error> {
    let gaps = Splitter::regex(pattern, Dialect::Tiktoken, Behavior::Removed)?;
    let printable = ('a'..='z').chain(' '..='~');
    let all: String =
        printable.chain('\0'..' ').chain("éÉяЯ中あ한नि\u{301}٣½€—\u{A0}\u{200D}🦀".chars()).collect();
    for text in all.split_inclusive(|_| true).chain([&*all]) {
        if let Some(gap) = gaps.split(text)?.into_iter().next() {
            return Ok(Some(format!("{:?}", &text[gap])));
        }
    }
    Ok(gaps.inverted().is_known_to_drop().then(|| "some text".to_owned()))
}

/// The pattern that `gpt2`, `r50k`, `p50k`, `cl100k`, `llama3`, `qwen`, `qwen3.5`, `o200k`, `tekken` or `kimi` stands
/// for, in a dialect. Case doesn't matter, and tiktoken's names for its encodings, such as `cl100k_base`, work too.
pub fn named(name: &str, dialect: Dialect) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    let short = match &*name {
        "r50k_base" | "p50k_base" | "p50k_edit" => "r50k",
        "cl100k_base" => "cl100k",
        "o200k_base" | "o200k_harmony" => "o200k",
        short => short,
    };
    Some(match (short, dialect) {
        ("gpt2" | "r50k" | "p50k", Dialect::Tiktoken) => R50K,
        ("gpt2" | "r50k" | "p50k", _) => GPT2,
        ("cl100k", Dialect::Tiktoken) => CL100K,
        ("cl100k", _) => CL100K_PORTABLE,
        ("llama3", _) => LLAMA3,
        ("qwen", _) => QWEN,
        ("qwen3.5", _) => QWEN3_5,
        ("kimi", _) => KIMI,
        ("o200k", _) => O200K,
        ("tekken", _) => TEKKEN,
        _ => return None,
    })
}

/// GPT-2, RoBERTa, BART, `r50k_base` and `p50k_base`.
pub const GPT2: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

/// [`GPT2`] as tiktoken spells it. For [`Dialect::Tiktoken`] only.
pub const R50K: &str = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s";

/// `cl100k_base`. For [`Dialect::Tiktoken`] only.
pub const CL100K: &str = r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s";

/// [`CL100K`] spelled so that both dialects read it alike.
pub const CL100K_PORTABLE: &str = r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|(?>\p{N}{1,3})| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++\z|\s*[\r\n]|\s+(?!\S)|\s";

/// Llama 3.
pub const LLAMA3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

/// Qwen 2 and 3: [`LLAMA3`] with single digits.
pub const QWEN: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

/// Qwen 3.5: [`QWEN`] with marks as letters.
pub const QWEN3_5: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

/// `o200k_base` and Llama 4.
pub const O200K: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|",
    r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

/// Mistral's tekken: [`O200K`] with single digits and no contractions.
pub const TEKKEN: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|",
    r"\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

/// Kimi K2: [`O200K`] with runs of Han characters apart, and no slashes after a line's end.
pub const KIMI: &str = concat!(
    r"[\p{Han}]+|",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|",
    r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);
