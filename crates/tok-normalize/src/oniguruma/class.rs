//! Reads classes of characters, and spells them for regex-syntax.

use std::cmp::Ordering;

use super::cursor::Cursor;
use super::refusal::{Result, unsupported};

/// Oniguruma's `\w` lacks the two joiners. Outside brackets it also has Latin-1's superscripts and fractions.
const WORD_IN_BRACKETS: &str = r"[\w&&[^\x{200C}\x{200D}]]";
pub(super) const WORD: &str = r"[[\w&&[^\x{200C}\x{200D}]]²³¹¼½¾]";

const NOTHING: &str = r"[^\x00-\x{10FFFF}]";
const MAX_NESTING: usize = 32;

/// A character, spelled so that it means itself inside brackets and outside.
pub(super) fn literal(c: char) -> String {
    if c.is_ascii() && !c.is_ascii_alphanumeric() { format!(r"\x{:02X}", u32::from(c)) } else { c.into() }
}

pub(super) fn negated_if(negated: bool, class: &str) -> String {
    if negated { format!("[^{class}]") } else { class.to_owned() }
}

/// A POSIX class. In Oniguruma these go by Unicode, and not by ASCII.
fn posix(name: &str) -> Option<&'static str> {
    Some(match name {
        "alnum" => r"[\p{Alphabetic}\d]",
        "alpha" => r"\p{Alphabetic}",
        "ascii" => r"[\x00-\x7F]",
        "blank" => r"[\p{Zs}\t]",
        "cntrl" => r"\p{Cc}",
        "digit" => r"\d",
        "graph" => r"[^\s\p{Cc}\p{Cn}]",
        "lower" => r"\p{Lowercase}",
        "print" => r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]",
        "punct" => r"[\p{P}\p{S}]",
        "space" => r"\s",
        "upper" => r"\p{Uppercase}",
        "word" => WORD_IN_BRACKETS,
        "xdigit" => "[0-9A-Fa-f]",
        _ => return None,
    })
}

/// Reads what follows a backslash, if it is a class such as `\d` or `\p{L}`.
pub(super) fn escaped(cursor: &mut Cursor<'_>, in_brackets: bool) -> Result<Option<String>> {
    let word = if in_brackets { WORD_IN_BRACKETS } else { WORD };
    let mut ahead = *cursor;
    let Some(letter) = ahead.next() else { return Ok(None) };
    let mut negated = letter.is_ascii_uppercase();
    let class = match letter.to_ascii_lowercase() {
        'd' => r"\d".to_owned(),
        's' => r"\s".to_owned(),
        'h' => "[0-9A-Fa-f]".to_owned(),
        'w' => word.to_owned(),
        // Without braces, `\pL` is the two letters.
        'p' if ahead.take("{") => {
            negated ^= ahead.take("^");
            let name = ahead.until('}')?;
            match name.replace([' ', '_', '-'], "").to_lowercase().as_str() {
                "word" => word.to_owned(),
                "punct" => r"\p{P}".to_owned(),
                other => posix(other).map_or_else(|| format!(r"\p{{{name}}}"), str::to_owned),
            }
        }
        _ => return Ok(None),
    };
    *cursor = ahead;
    Ok(Some(negated_if(negated, &class)))
}

/// Some members of a class.
#[derive(Default)]
struct Members {
    spelled: String,
    /// Whether Oniguruma may note bytes above 7F for them, as it does for `\xFF` and for a negated inner class.
    has_high_bytes: bool,
}

/// Reads what follows a `[`. It gives the class without its `^`, and whether it has one.
pub(super) fn bracketed(cursor: &mut Cursor<'_>) -> Result<(String, bool)> {
    let (members, negated) = up_to_bracket(cursor, 0)?;
    // With no wider member, Oniguruma tests a character by its first byte alone.
    if negated && members.has_high_bytes && is_ascii(&members.spelled) {
        return unsupported(
            r"a negated class of bytes such as `\xFF`, or of a negated class that leaves only ASCII,",
        );
    }
    Ok((members.spelled, negated))
}

fn is_ascii(class: &str) -> bool {
    regex_syntax::parse(class).is_ok_and(|hir| hir.properties().maximum_len().is_none_or(|len| len == 1))
}

fn up_to_bracket(cursor: &mut Cursor<'_>, nesting: usize) -> Result<(Members, bool)> {
    if nesting > MAX_NESTING {
        return Err(format!("its classes are nested more than {MAX_NESTING} deep"));
    }
    let negated = cursor.take("^");
    // What stands between the `&&`s. A `]` that comes first is a member.
    let mut operands = Vec::new();
    let mut operand =
        if cursor.rest.starts_with(']') { member(cursor, nesting)? } else { Members::default() };
    while !cursor.take("]") {
        if cursor.take("&&") {
            operands.push(std::mem::take(&mut operand));
        } else {
            let next = member(cursor, nesting)?;
            operand.spelled += &next.spelled;
            operand.has_high_bytes |= next.has_high_bytes;
        }
    }
    operands.push(operand);
    let spelled = operands.iter().map(|it| if it.spelled.is_empty() { NOTHING } else { &it.spelled });
    let spelled = format!("[{}]", Vec::from_iter(spelled).join("&&"));
    Ok((Members { spelled, has_high_bytes: operands.iter().all(|it| it.has_high_bytes) }, negated))
}

/// Reads a character, a range or an inner class.
fn member(cursor: &mut Cursor<'_>, nesting: usize) -> Result<Members> {
    if let Some(class) = inner_class(cursor, nesting)? {
        return Ok(class);
    }
    let first = Bound::read(cursor)?;
    let mut last = first;
    if !cursor.rest.starts_with("-]") && !cursor.rest.starts_with("-&&") && cursor.take("-") {
        if inner_class(cursor, nesting)?.is_some() {
            return unsupported("a range that ends in a class");
        }
        last = Bound::read(cursor)?;
    }
    if last.code < first.code {
        return Err(format!("the range from {:?} to {:?} is empty", first.code, last.code));
    }
    // A range of bytes, such as `\x00-\xFF`, matches only characters of one byte.
    let end = if first.is_byte && last.is_byte { last.code.min('\x7F') } else { last.code };
    let spelled = match first.code.cmp(&end) {
        Ordering::Less => format!("{}-{}", literal(first.code), literal(end)),
        Ordering::Equal => literal(end),
        Ordering::Greater => NOTHING.to_owned(),
    };
    Ok(Members { spelled, has_high_bytes: !last.code.is_ascii() && (first.is_byte || last.is_byte) })
}

/// An end of a range.
#[derive(Clone, Copy)]
struct Bound {
    code: char,
    /// Whether it is ASCII, or the escape of a byte that starts no character.
    is_byte: bool,
}

impl Bound {
    fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        let first = cursor.next().ok_or("a `]` is missing")?;
        let mut ahead = *cursor;
        let is_lone_byte = first == '\\' && matches!(ahead.byte(), Some(0x80..=0xBF | 0xF5..=0xFF));
        let code = if first == '\\' { cursor.escaped_char()? } else { first };
        Ok(Self { code, is_byte: is_lone_byte || code.is_ascii() })
    }
}

fn inner_class(cursor: &mut Cursor<'_>, nesting: usize) -> Result<Option<Members>> {
    let plain = |spelled| Members { spelled, has_high_bytes: false };
    let mut ahead = *cursor;
    let class = match ahead.next() {
        Some('\\') => escaped(&mut ahead, true)?.map(plain),
        Some('[') => match named(&mut ahead)? {
            Some(class) => Some(plain(class)),
            None => {
                let (inner, negated) = up_to_bracket(&mut ahead, nesting + 1)?;
                let spelled = negated_if(negated, &inner.spelled);
                Some(Members { spelled, has_high_bytes: negated || inner.has_high_bytes })
            }
        },
        _ => None,
    };
    if class.is_some() {
        *cursor = ahead;
    }
    Ok(class)
}

/// Reads the `:alpha:]` or `:^alpha:]` after a `[`, if one comes next.
fn named(cursor: &mut Cursor<'_>) -> Result<Option<String>> {
    let mut ahead = *cursor;
    if !ahead.take(":") {
        return Ok(None);
    }
    let negated = ahead.take("^");
    let (name, rest) = ahead.rest.split_at(ahead.rest.find(|c: char| !c.is_alphabetic()).unwrap_or(0));
    let Some(rest) = rest.strip_prefix(":]").filter(|_| !name.is_empty()) else { return Ok(None) };
    cursor.rest = rest;
    let class = posix(name).ok_or_else(|| format!("there is no POSIX class called {name}"))?;
    Ok(Some(negated_if(negated, class)))
}
