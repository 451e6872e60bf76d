//! Parses a list of mutators, such as `flatten, sample(rate=0.1) + control_tokens(token="<a, b>")`.

/// A mutator's name and its arguments. An argument with no key has an empty one.
pub(crate) struct Call<'a> {
    pub name: &'a str,
    pub arguments: Vec<(&'a str, &'a str)>,
}

pub(crate) fn parse(list: &str) -> Result<Vec<Call<'_>>, String> {
    let (mut calls, mut rest) = (Vec::new(), list);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == '+');
        if rest.is_empty() {
            return Ok(calls);
        }
        let (name, after) = until(rest, &['(', ',', '+']);
        let mut call = Call { name, arguments: Vec::new() };
        rest = after;
        if let Some(inside) = after.strip_prefix('(') {
            rest = arguments(inside, &mut call)?.trim_start();
            if !rest.is_empty() && !rest.starts_with([',', '+']) {
                return Err(format!(
                    "a comma is missing before {rest:?}, or a value with a bracket needs quotes"
                ));
            }
        }
        calls.push(call);
    }
}

/// Reads up to the closing bracket, and returns what follows it.
fn arguments<'a>(mut rest: &'a str, call: &mut Call<'a>) -> Result<&'a str, String> {
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        if let Some(after) = rest.strip_prefix(')') {
            return Ok(after);
        }
        if rest.is_empty() {
            return Err(format!("the bracket after {} is never closed", call.name));
        }
        let (key, after) = until(rest, &['=', ',', ')', '"', '\'']);
        let (key, value) = after.strip_prefix('=').map_or(("", rest), |value| (key, value.trim_start()));
        let (value, after) = match value.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                value[1..].split_once(quote).ok_or_else(|| format!("the quote in {value} is never closed"))?
            }
            _ => until(value, &[',', ')']),
        };
        call.arguments.push((key, value));
        rest = after;
    }
}

fn until<'a>(text: &'a str, stops: &[char]) -> (&'a str, &'a str) {
    let (before, after) = text.split_at(text.find(stops).unwrap_or(text.len()));
    (before.trim(), after)
}

pub fn parse_flag(text: &str) -> Option<bool> {
    let among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "1", "yes"]) { Some(true) } else { among(["false", "0", "no"]).then_some(false) }
}
