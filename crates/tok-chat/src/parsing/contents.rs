//! The `content` parsers and the `transform` of a response template's field.

use tok_jinja::is_space;

use super::decoder::unmarked;
use super::literal::{self, Dialect};
use super::pattern::Pattern;
use crate::json::Json;

/// How a text becomes a value.
pub struct Content {
    kind: Kind,
    pub strips: bool,
    /// For the values of tags or lines.
    inner: Option<Box<Content>>,
}

enum Kind {
    Text,
    Int,
    Float,
    Bool,
    Json { dialect: Dialect, quotes: Vec<(String, String)>, allows_text: bool },
    Tags { pattern: Pattern, merges: bool, by_group: Option<(String, Vec<(String, Content)>)> },
    Lines { between_lines: String, after_key: String },
    PythonCalls,
}

impl Content {
    pub fn new(name: &str, arguments: &Json) -> Result<Self, String> {
        let flag = |key| arguments.get(key) == Some(&Json::Bool(true));
        let separator = |key, usual| match arguments.text(key).unwrap_or(usual) {
            "" => Err(format!("{key} is empty")),
            text => Ok(text.to_owned()),
        };
        let kind = match name {
            "text" => Kind::Text,
            "int" => Kind::Int,
            "float" => Kind::Float,
            "bool" => Kind::Bool,
            "python-call-list" => Kind::PythonCalls,
            "json" => {
                let pair = |pair: &Json| match pair.items() {
                    [Json::Str(open), Json::Str(close)] if !open.is_empty() => {
                        Ok((open.to_string(), close.to_string()))
                    }
                    _ => Err("each of string_delims must be two strings"),
                };
                let quotes = arguments.get("string_delims").map(Json::items).unwrap_or_default();
                let quotes = quotes.iter().map(pair).collect::<Result<_, _>>()?;
                let dialect = Dialect { has_bare_keys: flag("unquoted_keys"), ..Dialect::default() };
                Kind::Json { dialect, quotes, allows_text: flag("allow_non_json") }
            }
            "xml-inline" => {
                let pattern =
                    Pattern::new(arguments.text("tag_pattern").ok_or("xml-inline needs a tag_pattern")?)?;
                let by_group = arguments.get("value_parser_by").map(Self::by_group).transpose()?;
                let groups = ["key", by_group.as_ref().map_or("key", |(group, _)| group)];
                if let Some(group) =
                    groups.iter().find(|&group| pattern.names.iter().all(|(name, _)| name != group))
                {
                    return Err(format!("the tag_pattern has no group called {group:?}"));
                }
                Kind::Tags { pattern, merges: flag("merge_duplicates"), by_group }
            }
            "kv-lines" => Kind::Lines {
                between_lines: separator("line_sep", "\n")?,
                after_key: separator("kv_sep", ":")?,
            },
            _ => return Err(format!("the content parser {name:?} is unknown")),
        };
        let inner = arguments.get("value_parser").map(Self::named).transpose()?.map(Box::new);
        Ok(Self { kind, strips: arguments.get("strip") != Some(&Json::Bool(false)), inner })
    }

    fn named(parser: &Json) -> Result<Self, String> {
        Self::new(parser.text("name").unwrap_or("text"), parser.get("args").unwrap_or(&Json::Null))
    }

    fn by_group(choice: &Json) -> Result<(String, Vec<(String, Self)>), String> {
        let (Some(group), Some(Json::Object(parsers))) = (choice.text("group"), choice.get("parsers")) else {
            return Err("value_parser_by needs a group and parsers".to_owned());
        };
        let parsers = parsers.iter().map(|(text, parser)| Ok((text.to_string(), Self::named(parser)?)));
        Ok((group.to_owned(), parsers.collect::<Result<_, String>>()?))
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text)
    }

    /// Whether it would notice that its text was cut off. Such a syntax also tells strings from other values.
    pub fn has_syntax(&self) -> bool {
        matches!(self.kind, Kind::Json { .. } | Kind::PythonCalls)
    }

    /// Whether the reply itself says what type each value has.
    pub fn has_own_types(&self) -> bool {
        matches!(self.kind, Kind::Tags { by_group: Some(_), .. })
    }

    fn stripped<'a>(&self, text: &'a str) -> &'a str {
        if self.strips { text.trim_matches(is_space) } else { text }
    }

    pub fn read(&self, text: &str) -> Option<Json> {
        let plain = |text| Json::Str(unmarked(text).into());
        let value = |parser: Option<&Self>, text| {
            parser.map_or_else(|| Some(plain(text)), |parser| parser.read(text))
        };
        match &self.kind {
            Kind::Text => Some(plain(self.stripped(text))),
            Kind::Int => text.trim().parse().ok().map(Json::Int),
            Kind::Float => text.trim().parse().ok().map(Json::Float),
            Kind::Bool => Some(Json::Bool(["true", "1"].contains(&&*self.stripped(text).to_lowercase()))),
            Kind::Json { dialect, quotes, allows_text } => {
                let value = dialect.read_all(&quotes.iter().fold(text.to_owned(), requoted));
                value.or_else(|| allows_text.then(|| plain(self.stripped(text))))
            }
            Kind::PythonCalls => literal::python_calls(text),
            Kind::Lines { between_lines, after_key } => {
                let pairs =
                    text.split(between_lines).filter_map(|line| self.stripped(line).split_once(after_key));
                let pairs = pairs.map(|(key, text)| {
                    Some((self.stripped(key), value(self.inner.as_deref(), self.stripped(text))?))
                });
                Some(object(pairs.collect::<Option<_>>()?, false))
            }
            Kind::Tags { pattern, merges, by_group } => {
                let pairs = pattern.all(text, 0).map(|found| {
                    let group = |name| pattern.capture(name, &found, text);
                    let chosen = by_group
                        .as_ref()
                        .and_then(|(name, parsers)| parsers.iter().find(|it| Some(&*it.0) == group(name)));
                    let parser = chosen.map(|(_, parser)| parser).or(self.inner.as_deref());
                    Some((group("key")?, value(parser, group("value").unwrap_or_default())?))
                });
                Some(object(pairs.collect::<Option<_>>()?, *merges))
            }
        }
    }
}

/// A text with each stretch between the two quotes as a JSON string, even where it is inside another string.
fn requoted(text: String, (open, close): &(String, String)) -> String {
    let (mut done, mut rest) = (String::new(), &*text);
    while let Some((before, inside)) = rest.split_once(open)
        && let Some((inside, after)) = inside.split_once(close)
    {
        done.extend([before, &Json::from(inside).to_text()]);
        rest = after;
    }
    done + rest
}

/// A key that comes again takes its last value, or with `merges` a list of them all.
fn object(pairs: Vec<(&str, Json)>, merges: bool) -> Json {
    let mut places = std::collections::HashMap::new();
    let mut fields: Vec<(String, Vec<Json>)> = Vec::new();
    for (key, value) in pairs {
        let place = *places.entry(key).or_insert(fields.len());
        if place == fields.len() {
            fields.push((unmarked(key).into_owned(), Vec::new()));
        }
        fields[place].1.push(value);
    }
    let one = |mut values: Vec<Json>| {
        if merges && values.len() > 1 { Json::List(values) } else { values.pop().unwrap_or_default() }
    };
    Json::Object(fields.into_iter().map(|(key, values)| (key.into(), one(values))).collect())
}

/// The path in a string such as `{content.args}`.
pub fn placeholder(text: &str) -> Option<&str> {
    let path = text.strip_prefix('{')?.strip_suffix('}')?;
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    path.split('.').all(is_name).then_some(path)
}

/// A transform with each placeholder filled in from the object `scope`.
pub fn transformed(transform: &Json, scope: &Json) -> Option<Json> {
    Some(match transform {
        Json::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| Some((key.clone(), transformed(value, scope)?)));
            Json::Object(fields.collect::<Option<_>>()?)
        }
        Json::List(items) => {
            Json::List(items.iter().map(|item| transformed(item, scope)).collect::<Option<_>>()?)
        }
        _ => match transform.as_str().and_then(placeholder) {
            None => transform.clone(),
            Some(path) => {
                let field =
                    |object: &'_ Json, key| object.fields().iter().rposition(|(known, _)| known == key);
                path.split('.')
                    .try_fold(scope, |object, key| Some(&object.fields()[field(object, key)?].1))?
                    .clone()
            }
        },
    })
}
