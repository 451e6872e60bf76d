//! Respells what jinja2 reads and minijinja's parser doesn't, or reads differently.
//!
//! | jinja2 | respelled |
//! |---|---|
//! | `{% generation %}`, which is transformers' own tag | `{% filter __generation %}` |
//! | `{% if x: %}` | `{% if x %}` |
//! | `{% for a in 1, 2 %}` | `{% for a in (1, 2) %}` |
//! | `{{ +x }}` | `{{ - -x }}` |
//! | `'\U0001F980'`, and Python's other escapes | `'🦀'` |

use std::ops::Range;

use minijinja::machinery::Token;

use crate::error::{Error, Result};
use crate::{escapes, lex};

/// The filter that stands for `{% generation %}`.
pub const GENERATION: &str = "__generation";

/// The tags that a body follows. Each may end in a colon, as in Python.
const OPENERS: [&str; 10] =
    ["if", "elif", "else", "for", "macro", "call", "filter", "with", "autoescape", "generation"];
/// The words that an operand follows.
const KEYWORDS: [&str; 8] = ["if", "elif", "else", "in", "and", "or", "not", "do"];

/// A token, with its bytes in the source.
type Placed<'a> = (Token<'a>, Range<usize>);
/// Some bytes of the source, and their new text.
type Edit = (Range<usize>, String);

pub fn respell(source: &str) -> Result<String> {
    let harmless = escapes::hide(source);
    let mut edits = Vec::new();
    let mut tag = Vec::new();
    for (token, span) in lex::tokens(&harmless) {
        let bytes = span.start_offset as usize..span.end_offset as usize;
        match token {
            Token::TemplateData(_) => {}
            Token::BlockStart | Token::VariableStart => tag.clear(),
            Token::BlockEnd => statement(&tag, &mut edits),
            Token::VariableEnd => bare_tuple(&tag, &mut edits),
            Token::Str(_) | Token::String(_) if source[bytes.clone()].contains('\\') => {
                let literal = escapes::respell(&source[bytes.clone()]);
                let literal = literal.map_err(|error| Error::at(error, span.start_line.into()))?;
                edits.push((bytes.clone(), literal));
                tag.push((token, bytes));
            }
            _ => {
                // Negating twice turns a bool into a number, and fails on anything else, just as a plus sign does.
                if matches!(token, Token::Plus) && !ends_with_operand(&tag) {
                    edits.push((bytes.clone(), " - -".into()));
                }
                tag.push((token, bytes));
            }
        }
    }

    edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let mut respelled = String::new();
    let mut done = 0;
    for (bytes, text) in edits {
        respelled += &source[done..bytes.start];
        respelled += &text;
        done = bytes.end;
    }
    Ok(respelled + &source[done..])
}

/// `tag` is what stands between `{%` and `%}`.
fn statement(tag: &[Placed<'_>], edits: &mut Vec<Edit>) {
    let [(Token::Ident(name), name_bytes), rest @ ..] = tag else { return };
    let rest = match rest {
        [rest @ .., (Token::Colon, colon)] if OPENERS.contains(name) => {
            edits.push((colon.clone(), " ".into()));
            rest
        }
        _ => rest,
    };
    match *name {
        "generation" => edits.push((name_bytes.clone(), format!("filter {GENERATION}"))),
        "endgeneration" => edits.push((name_bytes.clone(), "endfilter".into())),
        "if" | "elif" => bare_tuple(rest, edits),
        "for" => {
            let Some(at) = outside_brackets(rest, |token| matches!(token, Token::Ident("in"))) else {
                return;
            };
            let rest = &rest[at + 1..];
            let end = outside_brackets(rest, |token| matches!(token, Token::Ident("if" | "recursive")));
            bare_tuple(&rest[..end.unwrap_or(rest.len())], edits);
        }
        _ => {}
    }
}

/// Puts brackets around an expression that is a tuple without them.
fn bare_tuple(expression: &[Placed<'_>], edits: &mut Vec<Edit>) {
    if let [(_, first), .., (_, last)] = expression
        && outside_brackets(expression, |token| matches!(token, Token::Comma)).is_some()
    {
        edits.push((first.start..first.start, "(".into()));
        edits.push((last.end..last.end, ")".into()));
    }
}

/// The place of the first such token that is in no brackets.
fn outside_brackets(tokens: &[Placed<'_>], is_sought: impl Fn(&Token<'_>) -> bool) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|(token, _)| {
        match token {
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => depth -= 1,
            _ => {}
        }
        depth == 0 && is_sought(token)
    })
}

/// Whether a plus sign that came next would add, as in `a.b +`, and not be a sign, as in `a * +`.
fn ends_with_operand(tokens: &[Placed<'_>]) -> bool {
    match tokens {
        [.., (Token::Dot, _), (Token::Ident(_), _)] => true,
        [.., (Token::Ident(name), _)] => !KEYWORDS.contains(name),
        [.., (Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Int128(_) | Token::Float(_), _)] => {
            true
        }
        [.., (Token::ParenClose | Token::BracketClose | Token::BraceClose, _)] => true,
        _ => false,
    }
}
