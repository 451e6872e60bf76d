//! How the first release read an Oniguruma pattern: it rewrote a few constructs, and left the rest to fancy-regex.
//!
//! That took patterns which the layers now refuse, since they may match otherwise than in tokenizers. A `.tok` file that
//! holds one must keep its ids, so this file must never change what it gives, even where Oniguruma disagrees.

/// Oniguruma's `\w` lacks the two joiners. Outside a class it also has Latin-1's superscripts and fractions.
const WORD_IN_CLASS: &str = r"\w&&[^\x{200C}\x{200D}]";
const WORD: &str = r"[\w&&[^\x{200C}\x{200D}]]²³¹¼½¾";

/// The members of a POSIX class. In Oniguruma these go by Unicode, and not by ASCII.
fn posix_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "alnum" => r"\p{Alphabetic}\d",
        "alpha" => r"\p{Alphabetic}",
        "ascii" => r"\x00-\x7F",
        "blank" => r"\p{Zs}\t",
        "cntrl" => r"\p{Cc}",
        "digit" => r"\d",
        "graph" => r"[^\s\p{Cc}\p{Cn}]",
        "lower" => r"\p{Lowercase}",
        "print" => r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]",
        "punct" => r"\p{P}\p{S}",
        "space" => r"\s",
        "upper" => r"\p{Uppercase}",
        "word" => WORD_IN_CLASS,
        "xdigit" => "0-9A-Fa-f",
        _ => return None,
    })
}

/// The characters whose case folding is several characters, such as `ß` with `ss`, each with that folding.
fn long_foldings() -> impl Iterator<Item = (char, String)> {
    let blocks = ['\u{1E96}'..='\u{1E9E}', '\u{1F50}'..='\u{1FFC}', '\u{FB00}'..='\u{FB17}'];
    let fold = |c: char| {
        c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect::<String>()
    };
    let all = "ßİŉǰΐΰև".chars().chain(blocks.into_iter().flatten()).map(move |c| (c, fold(c)));
    all.filter(|(_, folded)| folded.chars().count() > 1)
}

pub(super) fn translate(pattern: &str) -> String {
    let mut translator = Translator { rest: pattern, ..Translator::default() };
    while let Some(c) = translator.next_char() {
        match c {
            '\\' => translator.escape(),
            '[' => translator.open_class(),
            _ if translator.classes > 0 => translator.in_class(c),
            _ => translator.outside_class(c),
        }
    }
    translator.out
}

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    out: String,
    /// How many classes are open.
    classes: usize,
    any_case: bool,
    /// `any_case` outside each open group.
    outer: Vec<bool>,
    foldings: Vec<(char, String)>,
}

impl<'a> Translator<'a> {
    fn next_char(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        chars.next().inspect(|_| self.rest = chars.as_str())
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// What stands between `open` and `close`, if those come next, and the pattern after them.
    fn peek_between(&self, open: &str, close: &str) -> Option<(&'a str, &'a str)> {
        self.rest.strip_prefix(open)?.split_once(close)
    }

    fn class(&mut self, negated: bool, members: &str) {
        self.out.extend([if negated { "[^" } else { "[" }, members, "]"]);
    }

    fn escape(&mut self) {
        let (outside, word) = if self.classes == 0 { (true, WORD) } else { (false, WORD_IN_CLASS) };
        match self.next_char() {
            Some(c @ ('w' | 'W')) => self.class(c == 'W', word),
            Some('b') if outside => {
                self.out += &format!("(?:(?<=[{WORD}])(?![{WORD}])|(?<![{WORD}])(?=[{WORD}]))")
            }
            Some('B') if outside => {
                self.out += &format!("(?:(?<=[{WORD}])(?=[{WORD}])|(?<![{WORD}])(?![{WORD}]))")
            }
            Some('Z') if outside => self.out += r"(?=\n?\z)",
            Some(c @ ('p' | 'P')) if self.rest.starts_with('{') => self.property(c == 'P', word),
            // `\pL` is the two letters, and there is no `\U00000041`.
            Some(c @ ('p' | 'P' | 'U')) => self.out.push(c),
            Some(c) => {
                self.out.extend(['\\', c]);
                // The name or number of an escape is no literal text.
                let argument = match c {
                    'x' if !self.rest.starts_with('{') => self.rest.get(..2),
                    'u' => self.rest.get(..4),
                    'x' | 'k' | 'g' => self.rest.split_inclusive(['}', '>']).next(),
                    _ => None,
                };
                let argument =
                    argument.filter(|text| !text.contains(['\\', '[', ']', '(', ')'])).unwrap_or("");
                self.take(argument);
                self.out += argument;
            }
            None => self.out.push('\\'),
        }
    }

    fn property(&mut self, negated: bool, word: &str) {
        let Some((name, rest)) = self.peek_between("{", "}") else { return self.out += r"\p" };
        let (negated, name) = name.strip_prefix('^').map_or((negated, name), |name| (!negated, name));
        let unicode = format!(r"\p{{{name}}}");
        let members = match name.replace([' ', '_', '-'], "").to_lowercase().as_str() {
            "word" => word,
            "punct" => r"\p{P}",
            name => posix_class(name).unwrap_or(&unicode),
        };
        // Only a class in brackets takes in the other case.
        let keeps_case = self.any_case && self.classes == 0;
        self.out += if keeps_case { "(?-i:" } else { "" };
        if members == unicode && !negated {
            self.out += members
        } else {
            self.class(negated, members)
        }
        self.out += if keeps_case { ")" } else { "" };
        self.rest = rest;
    }

    fn open_class(&mut self) {
        if let Some((name, rest)) = self.peek_between(":", ":]").filter(|_| self.classes > 0)
            && let Some(members) = posix_class(name.strip_prefix('^').unwrap_or(name))
        {
            self.rest = rest;
            return self.class(name.starts_with('^'), members);
        }
        self.classes += 1;
        let open = if self.take("^") { "[^" } else { "[" };
        let bracket = if self.take("]") { r"\]" } else { "" };
        self.out.extend([open, bracket]);
    }

    fn in_class(&mut self, c: char) {
        self.classes -= usize::from(c == ']');
        // `~~` and `--` are no operators.
        if c == '~' || c == '-' && self.out.ends_with('-') && !self.out.ends_with(r"\-") {
            self.out.push('\\');
        }
        self.out.push(c);
    }

    fn outside_class(&mut self, c: char) {
        match c {
            // No line starts after a final newline.
            '^' => self.out += r"(?:^(?!\z))",
            '(' => self.open_group(),
            ')' => {
                self.any_case = self.outer.pop().unwrap_or(self.any_case);
                self.out.push(c);
            }
            _ if self.any_case && c.is_alphabetic() => self.any_case_literal(c),
            _ => self.out.push(c),
        }
    }

    fn open_group(&mut self) {
        if let Some((_, rest)) = self.peek_between("?#", ")") {
            return self.rest = rest;
        }
        let head = self.rest.strip_prefix('?').and_then(|rest| rest.split_inclusive([':', ')']).next());
        let flags = head.filter(|head| head.trim_end_matches([':', ')']).chars().all(|c| "imx-".contains(c)));
        self.outer.extend((!flags.is_some_and(|flags| flags.ends_with(')'))).then_some(self.any_case));
        self.out.push('(');
        if let Some(flags) = flags {
            let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
            self.any_case = (self.any_case || on.contains('i')) && !off.contains('i');
            // There `m` makes a dot match a line feed.
            self.out.extend(["?", &flags.replace('m', "s")]);
            self.rest = &self.rest[1 + flags.len()..];
        } else if let Some((name, rest)) =
            self.peek_between("?<", ">").filter(|(name, _)| !name.starts_with(['=', '!']))
        {
            self.out.extend(["?<", name, ">"]);
            self.rest = rest;
        }
    }

    /// Without regard to case, `ss` and `ß` match each other.
    fn any_case_literal(&mut self, first: char) {
        if self.foldings.is_empty() {
            self.foldings = long_foldings().collect();
        }
        let rest = self.rest;
        // How much of `rest` spells a folding along with `first`. A repeat takes the last letter for itself.
        let spells = |(c, folded): &(char, String)| {
            let tail = folded.strip_prefix(first.to_lowercase().next()?).filter(|_| *c != first);
            let Some(tail) = tail else { return (*c == first).then_some(0) };
            let is_spelled = rest.get(..tail.len())?.to_lowercase() == tail;
            (is_spelled && !rest[tail.len()..].starts_with(['?', '*', '+', '{'])).then_some(tail.len())
        };
        let longest = self.foldings.iter().filter_map(|folding| Some((spells(folding)?, &folding.1))).max();
        let Some((len, folded)) = longest else { return self.out.push(first) };
        let singles: String =
            self.foldings.iter().filter(|(_, other)| other == folded).map(|(c, _)| c).collect();
        self.out += &format!("(?:{folded}|[{singles}])");
        self.rest = &rest[len..];
    }
}
