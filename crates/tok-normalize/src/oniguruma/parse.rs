//! Reads a pattern into a tree, by Oniguruma's grammar.

use super::class::{self, WORD};
use super::cursor::Cursor;
use super::node::{Group, LINE_START, Node, TEXT_START};
use super::refusal::{Result, unsupported};
use super::repeat;

/// Of groups and repeats together. It bounds the stack, and fancy-regex takes no more.
const MAX_DEPTH: usize = 64;

pub(super) fn pattern(pattern: &str) -> Result<Node> {
    let mut parser = Parser { cursor: Cursor { rest: pattern }, captures: Vec::new(), depth: 0 };
    let node = parser.choice(Options::default())?;
    if parser.cursor.rest.is_empty() { Ok(node) } else { Err("a `)` closes no group".into()) }
}

#[derive(Clone, Copy, Default)]
struct Options {
    any_case: bool,
    dot_takes_line_feed: bool,
    /// Whitespace and `#` comments are skipped.
    extended: bool,
}

struct Capture<'a> {
    name: Option<&'a str>,
    is_closed: bool,
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    captures: Vec<Capture<'a>>,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Reads up to a `)` or the end.
    fn choice(&mut self, options: Options) -> Result<Node> {
        self.depth += 1;
        check_depth(self.depth)?;
        let mut choices = vec![self.sequence(options)?];
        while self.cursor.take("|") {
            choices.push(self.sequence(options)?);
        }
        self.depth -= 1;
        Ok(if choices.len() == 1 { choices.remove(0) } else { Node::Choice(choices) })
    }

    fn sequence(&mut self, options: Options) -> Result<Node> {
        let mut nodes = Vec::new();
        self.skip_comments(options)?;
        while !self.cursor.rest.is_empty() && !self.cursor.rest.starts_with(['|', ')']) {
            let atom = self.atom(options)?;
            match self.repeated(atom, options)? {
                // Oniguruma flattens all but the first, which decides what texts are joined.
                Node::Sequence(inner) if !nodes.is_empty() => {
                    inner.into_iter().for_each(|it| push(&mut nodes, it))
                }
                node => push(&mut nodes, node),
            }
        }
        Ok(if nodes.len() > 1 { Node::Sequence(nodes) } else { nodes.pop().unwrap_or_else(Node::empty) })
    }

    fn skip_comments(&mut self, options: Options) -> Result<()> {
        loop {
            if self.cursor.take("(?#") {
                while !self.cursor.take(")") {
                    self.cursor.take("\\");
                    self.cursor.next().ok_or("a comment has no end")?;
                }
            } else if options.extended && self.cursor.take("#") {
                self.cursor.rest = self.cursor.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else if options.extended && self.cursor.rest.starts_with([' ', '\t', '\n', '\r', '\x0C']) {
                self.cursor.next();
            } else {
                return Ok(());
            }
        }
    }

    /// Applies the repeats that follow a node.
    fn repeated(&mut self, mut node: Node, options: Options) -> Result<Node> {
        for earlier in 0.. {
            self.skip_comments(options)?;
            let Some((count, is_possessive)) = repeat::read(&mut self.cursor)? else { break };
            check_depth(self.depth + earlier)?;
            if earlier > 0 && matches!(&node, Node::Text { text, .. } if text.chars().count() > 1) {
                // Oniguruma takes `(?:ab){1}+` for `ab+`.
                return unsupported("a repeat after a group's `{1}`");
            }
            if count.exactly() != Some(1) {
                node = repeat::apply(node, count);
            }
            if is_possessive {
                node = node.inside(Group::Atomic);
            }
        }
        Ok(node)
    }

    fn atom(&mut self, options: Options) -> Result<Node> {
        if repeat::read(&mut self.cursor)?.is_some() {
            return Err("a repeat follows nothing".into());
        }
        Ok(match self.cursor.next().unwrap_or_default() {
            '(' => self.group(options)?,
            '\\' => self.escape(options)?,
            '[' => match class::bracketed(&mut self.cursor)? {
                (members, negated) if options.any_case => Node::AnyCaseClass { members, negated },
                (members, negated) => Node::Class(class::negated_if(negated, &members)),
            },
            '.' => Node::Class(if options.dot_takes_line_feed { "(?s:.)" } else { "." }.into()),
            '^' => Node::Assertion(LINE_START.into()),
            '$' => Node::Assertion("(?m:$)".into()),
            c => Node::Text { text: c.into(), any_case: options.any_case },
        })
    }

    /// Reads what follows a `(`.
    fn group(&mut self, options: Options) -> Result<Node> {
        let kinds = [
            ("?>", Group::Atomic),
            ("?=", Group::Ahead { negated: false }),
            ("?!", Group::Ahead { negated: true }),
            ("?<=", Group::Behind { negated: false }),
            ("?<!", Group::Behind { negated: true }),
        ];
        for (opening, kind) in kinds {
            if self.cursor.take(opening) {
                return Ok(self.body(options)?.inside(kind));
            }
        }
        if self.cursor.take("?:") {
            self.body(options)
        } else if self.cursor.take("?<") || self.cursor.take("?P<") {
            let name = self.cursor.until('>')?;
            self.capture(Some(name), options)
        } else if self.cursor.take("?'") {
            let name = self.cursor.until('\'')?;
            self.capture(Some(name), options)
        } else if self.cursor.take("?") {
            self.with_options(options)
        } else {
            self.capture(None, options)
        }
    }

    fn body(&mut self, options: Options) -> Result<Node> {
        let node = self.choice(options)?;
        if self.cursor.take(")") { Ok(node) } else { Err("a `)` is missing".into()) }
    }

    fn capture(&mut self, name: Option<&'a str>, options: Options) -> Result<Node> {
        let index = self.captures.len();
        self.captures.push(Capture { name, is_closed: false });
        let node = self.body(options)?;
        self.captures[index].is_closed = true;
        Ok(node.inside(Group::Capture))
    }

    fn with_options(&mut self, mut options: Options) -> Result<Node> {
        let mut is_on = true;
        loop {
            match self.cursor.next().ok_or("a `)` is missing")? {
                '-' => is_on = false,
                'i' => options.any_case = is_on,
                'm' | 's' => options.dot_takes_line_feed = is_on,
                'x' => options.extended = is_on,
                ':' => return Ok(self.body(options)?.inside(Group::Options)),
                // It holds all the rest of the outer group: `a(?i)b|c` is `a(?i:b|c)`.
                ')' => return Ok(self.choice(options)?.inside(Group::Options)),
                other => return unsupported(&format!("`{other}` after `(?`")),
            }
        }
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, options: Options) -> Result<Node> {
        if let Some(class) = class::escaped(&mut self.cursor, false)? {
            return Ok(Node::Class(class));
        }
        if let Some(number) = self.reference()? {
            return self.backreference(number, options);
        }
        let start = self.cursor;
        Ok(match self.cursor.next() {
            Some('A') => Node::Assertion(TEXT_START.into()),
            Some('z') => Node::Assertion(r"\z".into()),
            Some('Z') => Node::Assertion(r"(?=\n?\z)".into()),
            Some('b') => Node::Assertion(format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))")),
            Some('B') => Node::Assertion(format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))")),
            Some('G') => Node::Resume,
            Some('K') => Node::Keep,
            Some('N') => Node::Class(".".into()),
            Some('O') => Node::Class("(?s:.)".into()),
            Some('R') => {
                let pair = Node::Text { text: "\r\n".into(), any_case: false };
                Node::Choice(vec![pair, Node::Class(r"[\n-\r\x85\u2028\u2029]".into())]).inside(Group::Atomic)
            }
            Some('g') if self.cursor.rest.starts_with(['<', '\'']) => {
                return unsupported(r"a call with `\g`");
            }
            Some(name @ ('X' | 'y' | 'Y')) => return unsupported(&format!(r"`\{name}`")),
            _ => {
                self.cursor = start;
                Node::Text { text: self.cursor.escaped_char()?.into(), any_case: options.any_case }
            }
        })
    }

    /// Reads `1`, `k<1>`, `k<-1>` or `k<name>`, if one comes next, and gives the group's number.
    fn reference(&mut self) -> Result<Option<usize>> {
        let count = self.captures.len();
        let name = if self.cursor.take("k<") {
            self.cursor.until('>')?
        } else if self.cursor.take("k'") {
            self.cursor.until('\'')?
        } else {
            // A number with a leading zero is octal, and so is a larger one than there are groups.
            let mut ahead = self.cursor;
            let number = ahead.number(10, usize::MAX).map(|number| number as usize);
            let number =
                number.filter(|&number| !self.cursor.rest.starts_with('0') && number <= count.max(9));
            self.cursor = if number.is_some() { ahead } else { self.cursor };
            return Ok(number);
        };
        let named = Vec::from_iter((1..=count).filter(|number| self.captures[number - 1].name == Some(name)));
        match (name.parse::<isize>(), &named[..]) {
            (_, &[number]) => Ok(Some(number)),
            (Ok(back @ ..0), _) => Ok(Some((count + 1).saturating_add_signed(back))),
            (Ok(number), _) if !name.starts_with('+') => Ok(Some(number as usize)),
            _ => Err(format!("{name:?} is not the name of one earlier group")),
        }
    }

    fn backreference(&self, number: usize, options: Options) -> Result<Node> {
        if !self.captures.get(number.wrapping_sub(1)).is_some_and(|capture| capture.is_closed) {
            unsupported("a back-reference to a group that doesn't end before it")
        } else if options.any_case {
            unsupported("a back-reference that ignores case")
        } else {
            Ok(Node::Backreference(number))
        }
    }
}

fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH { Err(format!("it is nested more than {MAX_DEPTH} deep")) } else { Ok(()) }
}

/// Adds a node to a sequence, and joins texts that follow each other.
fn push(nodes: &mut Vec<Node>, node: Node) {
    match (nodes.last_mut(), node) {
        (Some(Node::Text { text, any_case }), Node::Text { text: more, any_case: same })
            if *any_case == same =>
        {
            *text += &more;
        }
        (_, node) => nodes.push(node),
    }
}
