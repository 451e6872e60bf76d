//! From a template's source to minijinja's syntax tree, within limits that keep its parser from overflowing the stack.

use minijinja::machinery::ast::Stmt;
use minijinja::machinery::{self, Token};

use crate::error::{Error, Result, fail};
use crate::lex::{WHITESPACE, syntax, tokens};
use crate::respell::respell;

const MAX_SOURCE_BYTES: usize = 1 << 20;
// The parser recurses on each of these.
const MAX_CHAIN: usize = 2000;
const MAX_ELIFS: usize = 500;

/// The source as the parser must see it.
pub fn prepare(source: &str) -> Result<String> {
    if source.len() > MAX_SOURCE_BYTES {
        return fail(format!("it is over {} MiB, the limit for a template", MAX_SOURCE_BYTES >> 20));
    }
    // Jinja reads every line ending of a template as LF.
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let source = respell(&source)?;
    check_depth(&source)?;
    Ok(source)
}

pub fn parse(source: &str) -> Result<Stmt<'_>> {
    machinery::parse(source, "template", syntax(), WHITESPACE).map_err(|error| {
        let ours = Error::new(format!("{}: {}", error.kind(), error.detail().unwrap_or_default()));
        error.line().into_iter().fold(ours, Error::at)
    })
}

/// An expression is no deeper than its tokens are many, where of the items between commas only the longest counts.
fn check_depth(source: &str) -> Result<()> {
    // For each open bracket, the count at which it opened and the most that any of its items has reached.
    let (mut open, mut count, mut elifs) = (Vec::new(), 0, 0);
    for (token, _) in tokens(source) {
        count += 1;
        match token {
            Token::BlockEnd | Token::VariableEnd => (open, count) = (Vec::new(), 0),
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => open.push((count, count)),
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                count = open.pop().map_or(count, |(_, most)| count.max(most));
            }
            Token::Comma => {
                if let Some((start, most)) = open.last_mut() {
                    *most = std::mem::replace(&mut count, *start).max(*most);
                }
            }
            Token::Ident("elif") => elifs += 1,
            _ => {}
        }
        if count > MAX_CHAIN || elifs > MAX_ELIFS {
            return fail(format!(
                "it is over the limit of {MAX_CHAIN} words and signs with no comma between, or of {MAX_ELIFS} elifs"
            ));
        }
    }
    Ok(())
}
