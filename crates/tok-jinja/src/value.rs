//! Python's values, as far as a template can meet them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, Range};
use std::rc::Rc;

use crate::budget::{self, ITEM};
use crate::error::{Error, Result, fail};
use crate::program::{For, Macro};
use crate::text::Text;

const MAX_DEPTH: usize = 128;
/// The most items that a list makes room for before they are paid for.
const UNPAID_ROOM: usize = 64;

#[derive(Clone, Default)]
pub enum Value<'a> {
    #[default]
    Undefined,
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(Text<'a>),
    List(List<'a>),
    Dict(Rc<Dict<'a>>),
    /// An index into the machine's namespaces, so that one which holds itself is still freed.
    Namespace(usize),
    Loop(Rc<Loop<'a>>),
    Macro(&'a Macro),
    Function(&'static str),
    /// A method that hasn't been called, as `schema.items` is even where there is such a key.
    Method(Rc<Value<'a>>, &'static str),
}

/// Python's kinds of sequence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    List,
    Tuple,
    Range,
    /// What `items()`, `keys()` and `values()` give.
    View,
    /// What `map`, `select` and the like give: always true, with no length, and used up by reading it.
    Generator,
}

/// How deep a value is and how many items it holds in all, which bound the stack and the time to print or compare it.
#[derive(Clone, Copy, Default)]
pub struct Size {
    depth: usize,
    items: usize,
}

impl Size {
    pub fn items(self) -> usize {
        self.items
    }

    #[inline]
    fn with(self, value: &Value<'_>) -> Self {
        let inner = value.size();
        Self { depth: self.depth.max(inner.depth + 1), items: self.items.saturating_add(inner.items + 1) }
    }

    /// Pays for the last `count` values that it grew by.
    #[inline]
    fn pay(self, count: usize) -> Result<()> {
        if self.depth > MAX_DEPTH {
            return too_deep();
        }
        budget::spend(count, ITEM)?;
        budget::afford(self.items, ITEM)
    }
}

#[cold]
fn too_deep() -> Result<()> {
    fail(format!("a value is nested more than {MAX_DEPTH} deep, which is the limit"))
}

#[derive(Default)]
struct Items<'a> {
    values: Vec<Value<'a>>,
    size: Size,
    /// How many a generator has given.
    taken: Cell<usize>,
}

/// A stretch of shared items, so that `messages[i:]` copies nothing.
#[derive(Clone)]
pub struct List<'a> {
    items: Rc<Items<'a>>,
    /// With no more bits than these, a [`Value`] takes 32 bytes and not 48.
    range: Range<u32>,
    pub shape: Shape,
}

impl<'a> List<'a> {
    pub fn collect(shape: Shape, values: impl IntoIterator<Item = Result<Value<'a>>>) -> Result<Self> {
        budget::spend(2, ITEM)?;
        Self { items: Rc::default(), range: 0..0, shape }.append(values)
    }

    /// The list with more items. It is copied only if something else holds it.
    pub fn extended(mut self, values: impl IntoIterator<Item = Result<Value<'a>>>) -> Result<Self> {
        let is_whole = self.range.len() == self.items.values.len();
        if !is_whole || Rc::get_mut(&mut self.items).is_none() {
            self = Self::collect(self.shape, self.iter().cloned().map(Ok))?;
        }
        self.append(values)
    }

    /// For a list that has all its items, and shares them with no other.
    fn append(mut self, values: impl IntoIterator<Item = Result<Value<'a>>>) -> Result<Self> {
        Rc::get_mut(&mut self.items).map_or(Ok(()), |items| items.push_all(values))?;
        self.range.end = u32::try_from(self.items.values.len()).or_else(|_| fail("a list is too long"))?;
        Ok(self)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let place = |at: usize| self.range.start + at as u32;
        Self { range: place(range.start)..place(range.end), ..self.clone() }
    }

    /// Up to `count` items from the start, which a generator then no longer has.
    pub fn take(&self, count: usize) -> Self {
        let start = self.items.taken.get();
        let end = start.saturating_add(count).min(self.len());
        if self.shape == Shape::Generator {
            self.items.taken.set(end);
        }
        self.slice(start..end)
    }
}

impl<'a> Items<'a> {
    fn push_all(&mut self, values: impl IntoIterator<Item = Result<Value<'a>>>) -> Result<()> {
        let values = values.into_iter();
        self.values.reserve(values.size_hint().0.min(UNPAID_ROOM));
        for value in values {
            let value = value?;
            self.size = self.size.with(&value);
            self.size.pay(1)?;
            self.values.push(value);
        }
        Ok(())
    }
}

impl<'a> Deref for List<'a> {
    type Target = [Value<'a>];

    fn deref(&self) -> &Self::Target {
        &self.items.values[self.range.start as usize..self.range.end as usize]
    }
}

/// The most entries that are searched one by one.
const SCANNED: usize = 16;

/// A dictionary: entries in order, with an index once there are too many to scan.
#[derive(Default)]
pub struct Dict<'a> {
    pub entries: Vec<(Value<'a>, Value<'a>)>,
    pub size: Size,
    /// Each key's hash with its place. There is none while the entries are scanned.
    index: Option<BTreeSet<(u64, usize)>>,
}

impl<'a> Dict<'a> {
    /// A key that comes again keeps its place and takes the new value. It returns whether the key is new.
    #[inline]
    pub fn insert(&mut self, key: Value<'a>, value: Value<'a>) -> Result<bool> {
        key.check_hashable()?;
        self.size = self.size.with(&key).with(&value);
        self.size.pay(2)?;
        if let Some(place) = self.place(&key)? {
            self.entries[place].1 = value;
            return Ok(false);
        }
        self.entries.push((key, value));
        if !self.is_scanned() {
            self.index_new_entries()?;
        }
        Ok(true)
    }

    fn index_new_entries(&mut self) -> Result<()> {
        let index = self.index.get_or_insert_default();
        for place in index.len()..self.entries.len() {
            index.insert((hash(&self.entries[place].0)?, place));
        }
        Ok(())
    }

    #[inline]
    pub fn is_scanned(&self) -> bool {
        self.entries.len() <= SCANNED
    }

    /// Looks at each entry in turn, which the caller pays for.
    #[inline]
    pub fn scan(&self, key: &str) -> Option<&Value<'a>> {
        self.entries.iter().find(|(known, _)| known.as_str() == Some(key)).map(|(_, value)| value)
    }

    pub fn get(&self, key: &Value<'_>) -> Result<Option<&Value<'a>>> {
        Ok(self.place(key)?.map(|place| &self.entries[place].1))
    }

    #[inline]
    pub fn field(&self, key: &str) -> Result<Option<&Value<'a>>> {
        if !self.is_scanned() {
            return self.get(&key.into());
        }
        budget::scan(self.entries.len(), key)?;
        Ok(self.scan(key))
    }

    #[inline]
    fn place(&self, key: &Value<'_>) -> Result<Option<usize>> {
        match (&self.index, key.as_str()) {
            (Some(index), _) => self.place_in(index, key),
            (None, Some(name)) => {
                budget::scan(self.entries.len(), name)?;
                Ok(self.entries.iter().position(|(known, _)| known.as_str() == Some(name)))
            }
            (None, None) => key.position_in(self.entries.iter().map(|(known, _)| known)),
        }
    }

    fn place_in(&self, index: &BTreeSet<(u64, usize)>, key: &Value<'_>) -> Result<Option<usize>> {
        let hash = hash(key)?;
        for &(_, place) in index.range((hash, 0)..=(hash, usize::MAX)) {
            if self.entries[place].0.equals(key)? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }
}

/// Equal values have equal hashes, as `1`, `1.0` and `true` do.
fn hash(value: &Value<'_>) -> Result<u64> {
    budget::glance(8)?;
    let mut hasher = DefaultHasher::new();
    match (value, value.as_float()) {
        // Adding zero turns -0.0 into 0.0.
        (_, Some(number)) => (number + 0.0).to_bits().hash(&mut hasher),
        (Value::Str(text), _) => budget::read(text.len()).map(|()| text.hash(&mut hasher))?,
        (Value::List(items), _) => {
            for item in items.iter() {
                hash(item)?.hash(&mut hasher);
            }
        }
        _ => {}
    }
    Ok(hasher.finish())
}

/// The variable `loop`.
pub struct Loop<'a> {
    pub statement: &'a For,
    pub items: List<'a>,
    pub depth: usize,
    /// The number of passes so far, and the places in `items` of the last item and of this one.
    pub place: Cell<(usize, usize, usize)>,
    /// What `loop.changed` last saw, as it is printed.
    pub seen: RefCell<Option<String>>,
}

impl<'a> Value<'a> {
    pub fn sequence(shape: Shape, values: impl IntoIterator<Item = Result<Self>>) -> Result<Self> {
        List::collect(shape, values).map(Self::List)
    }

    pub fn list(values: impl IntoIterator<Item = Result<Self>>) -> Result<Self> {
        Self::sequence(Shape::List, values)
    }

    pub fn tuple(values: impl IntoIterator<Item = Self>) -> Result<Self> {
        Self::sequence(Shape::Tuple, values.into_iter().map(Ok))
    }

    /// A key that comes again keeps its first place and takes its last value.
    pub fn dict(pairs: impl IntoIterator<Item = Result<(Self, Self)>>) -> Result<Self> {
        budget::spend(2, ITEM)?;
        let pairs = pairs.into_iter();
        let mut dict =
            Dict { entries: Vec::with_capacity(pairs.size_hint().0.min(SCANNED)), ..Dict::default() };
        for pair in pairs {
            let (key, value) = pair?;
            dict.insert(key, value)?;
        }
        Ok(Self::Dict(Rc::new(dict)))
    }

    #[inline]
    pub fn check_hashable(&self) -> Result<()> {
        match self {
            Self::List(List { shape: Shape::List, .. }) | Self::Dict(_) => self.refuse("a key"),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn size(&self) -> Size {
        match self {
            Self::List(list) => list.items.size,
            Self::Dict(dict) => dict.size,
            Self::Loop(state) => state.items.items.size,
            Self::Method(receiver, _) => receiver.size(),
            _ => Size::default(),
        }
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Undefined | Self::None => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Str(text) => !text.is_empty(),
            Self::List(list) => list.shape == Shape::Generator || !list.is_empty(),
            Self::Dict(dict) => !dict.entries.is_empty(),
            _ => true,
        }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_int(&self) -> Option<i128> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Self::Float(number) = *self { Some(number) } else { self.as_int().map(|number| number as f64) }
    }

    pub fn text(&self) -> Result<&Text<'a>> {
        if let Self::Str(text) = self { Ok(text) } else { self.refuse("a string") }
    }

    pub fn int(&self) -> Result<i128> {
        self.as_int().map_or_else(|| self.refuse("an integer"), Ok)
    }

    /// An integer as a size, where a negative one is 0.
    pub fn count(&self) -> Result<usize> {
        self.int().map(|number| number.clamp(0, isize::MAX as i128) as usize)
    }

    pub fn float(&self) -> Result<f64> {
        self.as_float().map_or_else(|| self.refuse("a number"), Ok)
    }

    /// What a loop over the value goes through.
    pub fn items(&self) -> Result<List<'a>> {
        match self {
            Self::List(list) => Ok(list.take(usize::MAX)),
            Self::Undefined => List::collect(Shape::List, []),
            Self::Dict(dict) => {
                List::collect(Shape::List, dict.entries.iter().map(|(key, _)| Ok(key.clone())))
            }
            Self::Str(text) => {
                let letters =
                    text.char_indices().map(|(at, c)| text.slice(at..at + c.len_utf8()).map(Self::Str));
                List::collect(Shape::List, letters)
            }
            _ => self.refuse("something to loop over"),
        }
    }

    pub fn length(&self) -> Result<usize> {
        match self {
            Self::Undefined => Ok(0),
            Self::Str(text) => budget::skim(text.len()).map(|()| text.chars().count()),
            Self::List(list) if list.shape != Shape::Generator => Ok(list.len()),
            Self::Dict(dict) => Ok(dict.entries.len()),
            Self::Loop(state) => Ok(state.items.len()),
            _ => self.refuse("something with a length"),
        }
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Self::Undefined => "an undefined value",
            Self::None => "none",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Float(_) => "a number",
            Self::Str(_) => "a string",
            Self::List(List { shape: Shape::Generator, .. }) => "a generator",
            Self::List(List { shape: Shape::Tuple, .. }) => "a tuple",
            Self::List(_) => "a list",
            Self::Dict(_) => "a dictionary",
            Self::Namespace(_) => "a namespace",
            Self::Loop(_) => "a loop",
            Self::Macro(_) | Self::Function(_) | Self::Method(..) => "a function",
        }
    }

    #[cold]
    pub fn refuse<T>(&self, expected: &str) -> Result<T> {
        Err(Error::new(format!("expected {expected}, and found {}", self.describe())))
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Str(text.into())
    }
}

impl From<usize> for Value<'_> {
    fn from(number: usize) -> Self {
        Self::Int(number as i128)
    }
}
