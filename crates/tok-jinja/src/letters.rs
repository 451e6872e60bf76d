//! Python's classes of characters, and its changes of case.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::budget;
use crate::error::Result;
use crate::text::Text;

/// Whether Python's `str.strip` drops `c`.
#[inline]
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{1C}'..='\u{1F}')
}

pub fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{1C}'..='\u{1E}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub fn is_printable(c: char) -> bool {
    c == ' '
        || !matches!(
            c.general_category_group(),
            GeneralCategoryGroup::Other | GeneralCategoryGroup::Separator
        )
}

fn is_letter(c: char) -> bool {
    c.general_category_group() == GeneralCategoryGroup::Letter
}

pub fn is_word(c: char) -> bool {
    is_letter(c) || c.is_numeric() || c == '_'
}

fn is_decimal(c: char) -> bool {
    c.general_category() == GeneralCategory::DecimalNumber
}

/// The decimals, and the raised, lowered and circled digits.
fn is_digit(c: char) -> bool {
    is_decimal(c) || matches!(c, '²' | '³' | '¹' | '⁰' | '⁴'..='⁹' | '₀'..='₉' | '①'..='⑨' | '⓪' | '❶'..='❾')
}

fn is_title(c: char) -> bool {
    c.general_category() == GeneralCategory::TitlecaseLetter
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase() || is_title(c)
}

/// The answer of a method such as `isalpha`.
pub fn test(name: &str, text: &str) -> Result<Option<bool>> {
    budget::glance(text.len())?;
    let all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    let cased =
        |test: fn(char) -> bool| text.contains(is_cased) && text.chars().filter(|&c| is_cased(c)).all(test);
    Ok(Some(match name {
        "isalnum" => all(|c| c != '_' && is_word(c)),
        "isalpha" => all(is_letter),
        "isascii" => text.is_ascii(),
        "isdecimal" => all(is_decimal),
        "isdigit" => all(is_digit),
        "isnumeric" => all(|c| c.is_numeric() || "零一二三四五六七八九十百千万億".contains(c)),
        "isidentifier" => {
            let is_mark = |c: char| c.general_category_group() == GeneralCategoryGroup::Mark;
            text.starts_with(|c| is_letter(c) || c == '_')
                && text.chars().all(|c| is_letter(c) || is_decimal(c) || is_mark(c) || c == '_')
        }
        "islower" => cased(char::is_lowercase),
        "isupper" => cased(char::is_uppercase),
        "isprintable" => text.chars().all(is_printable),
        "isspace" => all(is_space),
        "istitle" => {
            let mut words = text.split(|c| !is_cased(c)).filter(|word| !word.is_empty());
            let is_titled = |word: &str| word.char_indices().all(|(at, c)| c.is_lowercase() == (at > 0));
            text.contains(is_cased) && words.all(is_titled)
        }
        _ => return Ok(None),
    }))
}

#[derive(Clone, Copy)]
pub enum Case {
    Lower,
    Upper,
    Title,
    Folded,
}

/// The text with each character in the case that `choose` gives for it and the one before it.
pub fn recase<'a>(text: &Text<'a>, choose: impl Fn(Option<char>, char) -> Case) -> Result<Text<'a>> {
    text.rewrite(|at, c, out| match choose(text[..at].chars().next_back(), c) {
        Case::Lower if c == 'Σ' && ends_word(&text[..at], &text[at + c.len_utf8()..]) => out.push('ς'),
        Case::Lower => out.extend(c.to_lowercase()),
        Case::Upper => out.extend(c.to_uppercase()),
        Case::Folded if c == 'ı' => out.push(c),
        Case::Folded => {
            out.extend(c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase))
        }
        // The digraphs have a third form, between the other two.
        Case::Title => match c {
            'Ǆ'..='ǆ' => out.push('ǅ'),
            'Ǉ'..='ǉ' => out.push('ǈ'),
            'Ǌ'..='ǌ' => out.push('ǋ'),
            'Ǳ'..='ǳ' => out.push('ǲ'),
            _ => out.extend(
                c.to_uppercase().take(1).chain(c.to_uppercase().skip(1).flat_map(char::to_lowercase)),
            ),
        },
    })
}

fn ends_word(before: &str, after: &str) -> bool {
    let counts = |c: &char| {
        !matches!(c, '\'' | '.' | ':' | '’') && c.general_category() != GeneralCategory::NonspacingMark
    };
    before.chars().rfind(counts).is_some_and(is_cased) && !after.chars().find(counts).is_some_and(is_cased)
}

/// The result of a method such as `upper`.
pub fn change<'a>(name: &str, text: &Text<'a>) -> Option<Result<Text<'a>>> {
    let choose: fn(Option<char>, char) -> Case = match name {
        "lower" => |_, _| Case::Lower,
        "upper" => |_, _| Case::Upper,
        "casefold" => |_, _| Case::Folded,
        "capitalize" => |before, _| if before.is_none() { Case::Title } else { Case::Lower },
        "title" => |before, _| if before.is_some_and(is_cased) { Case::Lower } else { Case::Title },
        "swapcase" => |_, c| {
            if c.is_uppercase() {
                Case::Lower
            } else if is_title(c) {
                Case::Title
            } else {
                Case::Upper
            }
        },
        _ => return None,
    };
    Some(recase(text, choose))
}
