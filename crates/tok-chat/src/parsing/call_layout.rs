//! How a chat template writes tool calls, learnt from [samples](super::samples).
//!
//! ```text
//! <tool_call><function=NAME ><parameter=KEY>VALUE</parameter> </function></tool_call>
//! [--------------------][--] [------------------------------] [----------------------]
//!         opener        head               body                        last
//! ```
//!
//! The head runs from the call's name or id to its body. It is empty if the body is an object that has the name.

use super::calls::{Body, CallReader, Holds, Pairs, Paths, ValueMarkup};
use super::glue::{Atom, Glue, KEY, Side, any_of, shared_start};
use super::literal::Dialect;
use super::pattern::Pattern;
use super::samples::{self, IDS, KEYS, NAMES, Sampler, VALUES, answer, one_argument};
use crate::json::Json;
use crate::markup::Markup;

#[derive(Clone)]
pub struct CallLayout {
    /// The text from the head to the end of the body, in a sample with one argument.
    pub core: String,
    pub head: Glue,
    pub body: BodyLayout,
    /// From the end of one body to the next head, if a message can have two calls.
    pub between: Option<Glue>,
    /// From the end of the last body to the end of the turn.
    pub last: Glue,
}

#[derive(Clone)]
pub enum BodyLayout {
    /// `start` is its text as far as the arguments.
    Object {
        dialect: Dialect,
        paths: Paths,
        start: Glue,
    },
    Arguments(Dialect),
    Pairs(PairLayout),
}

#[derive(Clone)]
pub struct PairLayout {
    pub before_first_key: Glue,
    pub before_next_key: Glue,
    pub empty: Glue,
    /// With the longest opening first.
    pub values: Vec<ValueMarkup<Glue>>,
}

impl CallLayout {
    /// There is none if the template writes no calls.
    pub fn of(sampler: &Sampler<'_>) -> Result<Option<Self>, String> {
        let Some(text) = sampler.turn(answer("", "", &[one_argument()])) else { return Ok(None) };
        if !text.contains(NAMES[0]) && !text.contains(VALUES[0]) {
            return Ok(None);
        }
        if !text.contains(NAMES[0]) {
            return Err("the chat template writes a call without its tool's name".to_owned());
        }
        let layout = Self::learn(sampler, &text);
        layout
            .map(Some)
            .ok_or_else(|| format!("the chat template writes a call in no form that is known: {text:?}"))
    }

    fn learn(sampler: &Sampler<'_>, text: &str) -> Option<Self> {
        let glue = |text: &str| Glue::new(text, &sampler.settings.markup);
        let key = text.find(KEYS[0])?;
        let (body, bytes) = match json_body(text, key, &sampler.settings.markup) {
            Some(found) => found,
            None => {
                let holes = [NAMES[0], IDS[0]].map(|word| Some(text[..key].rfind(word)? + word.len()));
                let start = holes.into_iter().flatten().max()?;
                let (pairs, end) = PairLayout::learn(sampler, text, start)?;
                (BodyLayout::Pairs(pairs), start..end)
            }
        };
        let holes = [NAMES[0], IDS[0]].map(|word| text[..bytes.start].find(word));
        let head = holes.into_iter().flatten().min().unwrap_or(bytes.start)..bytes.start;
        let core = &text[head.start..bytes.end];

        let two = sampler.turn(answer("", "", &[one_argument(), one_argument()]));
        // DeepSeek R1's template closes the block only if it has several calls.
        let after_value = core.rsplit(VALUES[0]).next()?;
        let longer = two.as_ref().and_then(|two| two.rsplit(VALUES[0]).next()?.strip_prefix(after_value));
        let last =
            longer.filter(|longer| longer.starts_with(&text[bytes.end..])).unwrap_or(&text[bytes.end..]);
        let between = two.as_ref().and_then(|two| {
            let rest = two.split_once(core)?.1;
            let second = if head.is_empty() {
                json_body(rest, rest.find(KEYS[0])?, &sampler.settings.markup)?.1.start
            } else {
                [NAMES[1], IDS[1]].into_iter().filter_map(|word| rest.find(word)).min()?
            };
            Some(glue(&rest[..second]))
        });
        Some(Self { core: core.to_owned(), head: glue(&text[head]), body, between, last: glue(last) })
    }

    /// What only a call's body starts with. After an opener that is sure, an object's keys may come in any order.
    pub fn body_start(&self, is_sure: bool) -> String {
        match &self.body {
            // A model may put `"type": "function"` first.
            BodyLayout::Object { start, .. } if !is_sure => {
                start.pattern(Side::Markup, Side::Markup).replacen(r"\{", r#"\{(?:"type":\s*"\w+",\s*)?"#, 1)
            }
            // Arguments may be JSON inside a string.
            BodyLayout::Object { .. } | BodyLayout::Arguments(_) => r#"\s*"?\{"#.to_owned(),
            BodyLayout::Pairs(pairs) => {
                let follows = self
                    .between
                    .iter()
                    .chain([&self.last])
                    .map(|it| it.first_solid().pattern(Side::Markup, Side::Text));
                let empty = pairs.empty.pattern(Side::Markup, Side::Markup) + &any_of(follows);
                any_of([pairs.key(&pairs.before_first_key, KEY), empty])
            }
        }
    }

    /// From the end of one body to the start of the next, with no groups.
    pub fn next_call(&self) -> Option<String> {
        let next = self.between.as_ref()?.then(&self.head);
        Some(next.pattern(Side::Markup, Side::Text) + &self.body_start(next.has_tag()))
    }

    /// What may follow a pair.
    pub fn after_a_pair(&self, pairs: &PairLayout) -> String {
        let last = self.last.first_solid().pattern(Side::Markup, Side::Text);
        let last = if self.last.is_blank() { last + r"\Z" } else { last };
        any_of([pairs.key(&pairs.before_next_key, KEY), last].into_iter().chain(self.next_call()))
    }

    /// `head` is the pattern for the head, with its groups.
    pub fn reader(&self, head: &str, own_tag: Option<String>) -> Result<CallReader, String> {
        let body = match &self.body {
            BodyLayout::Object { dialect, paths, .. } => {
                Body::Object { dialect: dialect.clone(), paths: paths.clone() }
            }
            BodyLayout::Arguments(dialect) => Body::Arguments(dialect.clone()),
            BodyLayout::Pairs(pairs) => Body::Pairs(Box::new(pairs.reader(&self.after_a_pair(pairs))?)),
        };
        let next = self.between.as_ref().map(|between| {
            let is_sure = between.then(&self.head).has_tag() || self.last.has_tag();
            Pattern::new(&format!(
                "{}{head}(?={})",
                between.pattern(Side::Markup, Side::Markup),
                self.body_start(is_sure)
            ))
        });
        let last = (!self.last.is_blank())
            .then(|| Pattern::new(&self.last.any_start(Side::Markup, &self.last.first_solid())));
        Ok(CallReader { own_tag, body, next: next.transpose()?, last: last.transpose()? })
    }
}

/// The object around the key at `key` that has the name and the arguments, or else the one of the arguments alone.
fn json_body(text: &str, key: usize, markup: &Markup) -> Option<(BodyLayout, std::ops::Range<usize>)> {
    let after_key = text[key + KEYS[0].len()..].split_once(VALUES[0])?.0;
    let quote = after_key.split_once(':').map_or("", |(_, quote)| quote.trim());
    let has_bare_keys = after_key.starts_with(':');
    let is_own_quote = !["", "\"", "'", "\\\""].contains(&quote);
    let dialect = Dialect {
        is_python: has_bare_keys || is_own_quote || quote == "'",
        has_bare_keys,
        quotes: Vec::from_iter(is_own_quote.then(|| (quote.to_owned(), quote.to_owned()))),
    };
    let are_arguments = |value: &Json| {
        *value == one_argument()
            || value.as_str().and_then(crate::view::parse_arguments) == Some(one_argument())
    };
    let is_one_of = |words: [&'static str; 2]| {
        move |value: &Json| value.as_str().is_some_and(|text| words.contains(&text))
    };

    let mut found = None;
    for (start, _) in text[..key].rmatch_indices('{') {
        let Some((object, length)) = dialect.read(&text[start..]).filter(|(_, length)| start + length > key)
        else {
            continue;
        };
        if are_arguments(&object) {
            found = Some((BodyLayout::Arguments(dialect.clone()), start..start + length));
        } else if let (Some(name), Some(arguments)) =
            (path(&object, &is_one_of(NAMES)), path(&object, &are_arguments))
        {
            let paths = Paths { name, arguments, id: path(&object, &is_one_of(IDS)) };
            let start_glue = Glue::new(&text[start..text[..key].rfind('{')?], markup);
            found = Some((
                BodyLayout::Object { dialect: dialect.clone(), paths, start: start_glue },
                start..start + length,
            ));
        }
    }
    found
}

/// The keys that lead to a value inside an object.
fn path(object: &Json, is_wanted: &dyn Fn(&Json) -> bool) -> Option<Vec<String>> {
    object.fields().iter().find_map(|(key, value)| {
        let rest = if is_wanted(value) { Vec::new() } else { path(value, is_wanted)? };
        Some([vec![key.to_string()], rest].concat())
    })
}

/// The text around one kind of value.
struct Around {
    open: String,
    written: String,
    close: String,
    before_next_key: String,
    last: String,
}

impl PairLayout {
    /// `text` has a call with one argument, whose body starts at `start`. Also returns where that ends.
    fn learn(sampler: &Sampler<'_>, text: &str, start: usize) -> Option<(Self, usize)> {
        const NUMBER: i128 = 7351;
        let markup = &sampler.settings.markup;
        let glue = |text: &str| Glue::new(text, markup);
        let string = Around::of(sampler, VALUES[0].into(), VALUES[0], VALUES[0])?;
        let number = Around::of(sampler, Json::Int(NUMBER), "7351", "7351")?;
        let hard = format!("{}\"'\\<&>\n{}", VALUES[0], samples::RESULT);
        let hard_string = Around::of(sampler, hard.as_str().into(), VALUES[0], samples::RESULT);

        let is_literal = number.close.trim().is_empty();
        let is_escaped = is_literal && hard_string.as_ref().is_some_and(|it| it.written != hard);
        let mut values: Vec<ValueMarkup<Glue>> = Vec::new();
        let mut add = |open: &str, close: &str, holds| {
            let (open, close) = (glue(open), Some(glue(close)).filter(|close| !close.is_blank()));
            match values.iter_mut().find(|known| known.open == open) {
                Some(known) if known.holds != holds => known.holds = Holds::Anything,
                Some(_) => {}
                None => values.push(ValueMarkup { open, close, holds }),
            }
        };
        for kind in [Some(&string), hard_string.as_ref()].into_iter().flatten().filter(|_| !is_escaped) {
            add(&kind.open, &kind.close, Holds::Strings);
        }
        add(&number.open, &number.close, Holds::Others);
        // Some templates name each value's type.
        let others = [
            (Json::Float(7351.5), ["7351"; 2]),
            (Json::Bool(true), ["true", "True"]),
            (Json::Null, ["null", "None"]),
            (Json::List(vec![Json::Int(NUMBER)]), ["[7351"; 2]),
            (Json::object([("n", Json::Int(NUMBER))]), ["{\"n", "{'n"]),
        ];
        for (value, spellings) in others {
            let around =
                spellings.into_iter().find_map(|start| Around::of(sampler, value.clone(), start, ""));
            around.into_iter().for_each(|around| add(&around.open, &number.close, Holds::Others));
        }
        values.sort_by_key(|value| std::cmp::Reverse(value.open.text().len()));

        // What ends the turn after a call with no arguments is what ends it after any other.
        let bare = sampler.turn(answer("", "", &[Json::Object(Vec::new())]))?;
        let mut empty = bare.get(start..)?;
        for c in string.last.chars().rev().filter(|c| !c.is_whitespace()) {
            empty = empty.trim_end().strip_suffix(c)?;
        }
        let layout = Self {
            before_first_key: glue(&text[start..text.find(KEYS[0])?]),
            before_next_key: glue(&string.before_next_key),
            empty: glue(empty),
            values,
        };
        Some((layout, text.len() - string.last.len()))
    }

    /// A pattern for a key after this glue, which some value must follow.
    pub fn key(&self, before: &Glue, key: &str) -> String {
        let opens = self.values.iter().map(|value| value.open.pattern(Side::Markup, Side::Text));
        format!("{}{key}(?={})", before.pattern(Side::Markup, Side::Markup), any_of(opens))
    }

    fn reader(&self, after_a_pair: &str) -> Result<Pairs, String> {
        let key = format!("(?P<key>{KEY})");
        let value = |markup: &ValueMarkup<Glue>| {
            // A close that nothing of the call follows is a part of the value.
            let close = markup
                .close
                .as_ref()
                .map(|close| format!("{}(?={after_a_pair})", close.pattern(Side::Text, Side::Markup)));
            Ok(ValueMarkup {
                open: Pattern::new(&markup.open.pattern(Side::Markup, Side::Text))?,
                close: close.as_deref().map(Pattern::new).transpose()?,
                holds: markup.holds,
            })
        };
        Ok(Pairs {
            first_key: Pattern::new(&self.key(&self.before_first_key, &key))?,
            next_key: Pattern::new(&self.key(&self.before_next_key, &key))?,
            empty: Pattern::new(&self.empty.pattern(Side::Markup, Side::Markup))?,
            values: self.values.iter().map(value).collect::<Result<_, String>>()?,
        })
    }
}

impl Around {
    /// For a value whose text starts with `first` and ends with `last`. Its close is what follows it both before another
    /// argument and at the end of the call.
    fn of(sampler: &Sampler<'_>, value: Json, first: &str, last: &str) -> Option<Self> {
        let after_key =
            |arguments| Some(sampler.turn(answer("", "", &[arguments]))?.split_once(KEYS[0])?.1.to_owned());
        let alone = after_key(Json::object([(KEYS[0], value.clone())]))?;
        let followed = after_key(Json::object([(KEYS[0], value), (KEYS[1], VALUES[1].into())]))?;
        let followed = followed.split_once(KEYS[1])?.0;
        let start = followed.rfind(first)?;
        let end = start + followed[start..].find(last)? + last.len();
        let (then, finally) = (&followed[end..], alone.get(end..)?);
        let close = shared_start(then, finally, &sampler.settings.markup);
        Some(Self {
            open: followed[..start].to_owned(),
            written: followed[start..end].to_owned(),
            close: then[..close].to_owned(),
            before_next_key: then[close..].to_owned(),
            last: finally[close..].to_owned(),
        })
    }
}

/// The tags inside and between calls, none of which can end the turn.
pub fn inner_tags(layout: &CallLayout, markup: &Markup) -> Vec<String> {
    let all = Glue::new(&layout.core, markup).then(&layout.between.clone().unwrap_or_default());
    all.0.iter().filter(|atom| atom.is_tag()).map(Atom::text).map(String::from).collect()
}
