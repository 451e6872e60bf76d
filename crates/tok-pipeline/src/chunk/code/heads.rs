//! What a line of code is, by the look of its start.

use super::quotes::{is_word, split_word};

const COMMENTS: [&str; 8] = ["#", "//", "/*", "--", ";", "%", "(*", "<!--"];
/// Words that go on with the block before them, or close it.
const SEQUELS: [&str; 16] = [
    "else", "elif", "elsif", "elseif", "except", "finally", "catch", "rescue", "ensure", "where", "end",
    "fi", "done", "esac", "then", "until",
];
/// Words that come before the name of what they define.
const DEFINERS: [&str; 26] = [
    "class",
    "def",
    "defmodule",
    "defp",
    "enum",
    "extension",
    "fn",
    "fun",
    "func",
    "function",
    "impl",
    "interface",
    "macro_rules",
    "mod",
    "module",
    "namespace",
    "object",
    "proc",
    "protocol",
    "record",
    "struct",
    "sub",
    "subroutine",
    "trait",
    "type",
    "union",
];
/// Words that start a statement, which can look like a function's head: `while (x) {`.
const STATEMENTS: [&str; 24] = [
    "await", "case", "catch", "defer", "do", "else", "for", "foreach", "from", "go", "if", "import", "lock",
    "match", "new", "return", "select", "switch", "throw", "try", "using", "when", "while", "with",
];

/// Also a preprocessor's line, whose indentation says as little.
pub(super) fn is_comment(line: &str) -> bool {
    COMMENTS.iter().any(|it| line.starts_with(it)) && !line.starts_with("#[")
}

/// Whether a line belongs to the code before it, though it is no deeper.
pub(super) fn goes_on(before: &str, line: &str) -> bool {
    let (word, rest) = split_word(line);
    let is_variable = rest.trim_start().starts_with(['=', '.', '[', ',', '+', '-']);
    line.starts_with([')', ']', '}'])
        || line == "{"
        || line.starts_with('{') && before.ends_with(')')
        || line.starts_with("</")
        || SEQUELS.contains(&word) && !is_variable
}

/// Whether a block is a decorator or an attribute of the next one.
pub(super) fn is_decorator(block: &str) -> bool {
    block.starts_with('@') && !block.ends_with(['}', ';'])
        || (block.starts_with('[') || block.starts_with("#[")) && block.ends_with(']')
        || block.starts_with("template") && block.ends_with('>')
}

/// Whether a line has the modifiers or the result type of a function that goes on in the next, as `static int` has.
pub(super) fn starts_signature(line: &str, next: &str) -> bool {
    let is_type = |line: &str| {
        line.starts_with(is_word)
            && line.chars().all(|c| is_word(c) || " \t*&<>,?:[]".contains(c))
            && !line.ends_with([',', ':'])
            && !SEQUELS.contains(&line)
    };
    // A shell's function has no type.
    let is_declarator =
        || is_signature(next) && !has_definer(next) && !split_word(next).1.starts_with("() {");
    is_type(line)
        && !STATEMENTS.contains(&split_word(next).0)
        && (is_declarator() || split_word(line).0 == "static" && is_type(next))
}

/// What to call a block with this first line, if it defines a function, a type or a module. `is_braced` says that a
/// brace opens its body.
pub(super) fn definition(line: &str, is_braced: bool) -> Option<&str> {
    let line = line.split(['\n', '\r']).next()?;
    let line = [" //", " /*", " # "].iter().fold(line, |line, it| line.split(it).next().unwrap_or(line));
    let is_defined = !STATEMENTS.contains(&split_word(line).0)
        && (has_definer(line) || is_assigned_function(line) || is_braced && is_signature(line));
    is_defined.then(|| line.trim_end_matches(|c: char| c.is_whitespace() || "{(:,".contains(c)))
}

/// `pub(crate) fn read(`, `impl<T> Reader<T> {` or `func (r *Reader) Read(`.
fn has_definer(line: &str) -> bool {
    let mut rest = line;
    loop {
        let (word, after) = split_word(rest);
        if DEFINERS.contains(&word) {
            let name = after.trim_start_matches([' ', '*', '!']);
            let has_name = name.len() < after.len() && name.starts_with(is_word);
            let is_method = word == "func" && after.starts_with(" (") && !after.ends_with('(');
            // In C a variable's type can start with `struct`.
            let is_variable = ["struct", "union", "enum"].contains(&word) && line.contains(" = {");
            return (has_name || is_method || word == "impl") && !is_variable;
        }
        // Only modifiers can come before it.
        let after = if word == "pub" { after.trim_start_matches(|c| c != ' ') } else { after };
        match after.strip_prefix(' ').filter(|_| !word.is_empty()) {
            Some(next) => rest = next.trim_start_matches("\"C\" "),
            None => return false,
        }
    }
}

/// `const read = (file) => {` or `read: function (file) {`.
fn is_assigned_function(line: &str) -> bool {
    let Some((name, value)) = line.split_once(" = ").or_else(|| line.split_once(": ")) else { return false };
    let value = value.trim_start_matches("async ");
    let is_arrow = value.starts_with('(') && value.contains(") =>") || split_word(value).1.starts_with(" =>");
    !name.contains('(') && (is_arrow || ["function", "class"].contains(&split_word(value).0))
}

/// `static int read(FILE *file)`, but no call of a method and no arm of a `match`.
fn is_signature(line: &str) -> bool {
    let Some((before, _)) = line.split_once('(') else { return false };
    let name = before.trim_end().rsplit([' ', '\t']).next().unwrap_or_default();
    // JavaScript's methods can have computed names.
    name.ends_with(|c| is_word(c) || c == ']')
        && !name.contains('.')
        && !before.contains(['=', '"', '|', '{'])
        && !before.contains(": ")
        && !line.contains("=>")
        && !["function", "func", "async", "synchronized"].contains(&name)
}
