//! Python's escapes in a string literal, which jinja2 reads. minijinja reads JSON's, and a few more.

use std::str::Chars;

use crate::error::{Result, fail};

/// The source with the same tokens in the same places, and no escape on which minijinja's lexer could fail.
pub fn hide(source: &str) -> String {
    let mut hidden = String::with_capacity(source.len());
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            hidden.push(c);
        } else if let Some(escaped) = chars.next_if(|next| matches!(next, '\\' | '\'' | '"')) {
            hidden.extend([c, escaped]);
        } else {
            hidden.push('_');
        }
    }
    hidden
}

/// A literal, quotes included, that is to minijinja what `literal` is to jinja2.
pub fn respell(literal: &str) -> Result<String> {
    let mut respelled = String::from('"');
    for c in unescape(&literal[1..literal.len() - 1])?.chars() {
        match c {
            // A line break would move the line that an error names.
            '\n' => respelled += "\\n",
            '\\' | '"' => respelled.extend(['\\', c]),
            _ => respelled.push(c),
        }
    }
    Ok(respelled + "\"")
}

fn unescape(text: &str) -> Result<String> {
    let mut value = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            value.push(c);
            continue;
        }
        if chars.as_str().starts_with(|c: char| c.is_digit(8)) {
            value.push(code_point(&mut chars, 8, 1, 3)?);
            continue;
        }
        match chars.next().unwrap_or('\\') {
            '\n' => {}
            same @ ('\\' | '\'' | '"') => value.push(same),
            'a' => value.push('\x07'),
            'b' => value.push('\x08'),
            'f' => value.push('\x0C'),
            'n' => value.push('\n'),
            'r' => value.push('\r'),
            't' => value.push('\t'),
            'v' => value.push('\x0B'),
            'x' => value.push(code_point(&mut chars, 16, 2, 2)?),
            'u' => value.push(code_point(&mut chars, 16, 4, 4)?),
            'U' => value.push(code_point(&mut chars, 16, 8, 8)?),
            'N' => return fail("a string has `\\N{…}`, which is not supported: write the character itself"),
            ascii @ '\0'..='\x7F' => value.extend(['\\', ascii]),
            // jinja2 first spells `é` as `\xe9`. The backslash before it then escapes that one's.
            latin @ '\u{80}'..='\u{FF}' => value += &format!("\\x{:02x}", u32::from(latin)),
            basic @ '\u{100}'..='\u{FFFF}' => value += &format!("\\u{:04x}", u32::from(basic)),
            other => value += &format!("\\U{:08x}", u32::from(other)),
        }
    }
    Ok(value)
}

/// Takes between `fewest` and `most` digits, and gives the character of that number.
fn code_point(chars: &mut Chars<'_>, radix: u32, fewest: usize, most: usize) -> Result<char> {
    let rest = chars.as_str();
    let count = rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
    let (digits, rest) = rest.split_at(count);
    *chars = rest.chars();
    match u32::from_str_radix(digits, radix).ok().and_then(char::from_u32) {
        Some(c) if count >= fewest => Ok(c),
        _ => fail("a string has an escape that is cut short, or is no character"),
    }
}
