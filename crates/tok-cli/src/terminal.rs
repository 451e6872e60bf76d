//! Escaping, so that text from a file can't move the cursor, recolour the screen or reorder a line.

use std::borrow::Cow;

/// Escapes every control character, for text that must stay on its line.
pub fn escape(text: &str) -> Cow<'_, str> {
    escape_if(text, is_control)
}

/// Escapes control characters other than newline and tab.
pub fn escape_keeping_layout(text: &str) -> Cow<'_, str> {
    escape_if(text, |c| is_control(c) && !matches!(c, '\n' | '\t'))
}

/// Escapes every control character but the newline, in JSON's own way.
pub fn escape_json(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_control(c) { out += &format!("\\u{:04x}", u32::from(c)) } else { out.push(c) }
    }
    out
}

fn escape_if(text: &str, escaped: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&escaped) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if escaped(c) { out.extend(c.escape_default()) } else { out.push(c) }
    }
    out.into()
}

/// C0, C1, and the characters that override the direction of text.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_spelled_out() {
        assert_eq!(escape("é\n\x1b[2J\u{202E}"), r"é\n\u{1b}[2J\u{202e}");
        assert_eq!(escape_keeping_layout("a\tb\r\n"), "a\tb\\r\n");
        assert_eq!(escape_json("\"\u{9B}é\"\n"), "\"\\u009bé\"\n");
    }
}
