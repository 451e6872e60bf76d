//! Python's dictionaries: entries in order, with an index once there are too many to scan.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::budget;
use super::fault::Result;
use super::value::{Size, Value};

/// The most entries that are searched one by one.
const SCANNED: usize = 16;

#[derive(Default)]
pub struct Dict<'a> {
    pub entries: Vec<(Value<'a>, Value<'a>)>,
    pub size: Size,
    /// Each key's hash with its place. It is empty while the entries are scanned.
    index: BTreeSet<(u64, usize)>,
}

impl<'a> Dict<'a> {
    /// A key that comes again keeps its place and takes the new value. It returns whether the key is new.
    pub fn insert(&mut self, key: Value<'a>, value: Value<'a>) -> Result<bool> {
        key.check_hashable()?;
        self.size = self.size.with(&key)?.with(&value)?;
        if let Some(place) = self.place(&key)? {
            self.entries[place].1 = value;
            return Ok(false);
        }
        self.entries.push((key, value));
        if self.entries.len() > SCANNED {
            for place in self.index.len()..self.entries.len() {
                self.index.insert((hash(&self.entries[place].0)?, place));
            }
        }
        Ok(true)
    }

    pub fn get(&self, key: &Value<'_>) -> Result<Option<&Value<'a>>> {
        Ok(self.place(key)?.map(|place| &self.entries[place].1))
    }

    #[inline]
    pub fn field(&self, key: &str) -> Result<Option<&Value<'a>>> {
        if self.entries.len() > SCANNED {
            return self.get(&key.into());
        }
        budget::scan(self.entries.len(), key)?;
        Ok(self.entries.iter().find(|(known, _)| known.as_str() == Some(key)).map(|(_, value)| value))
    }

    fn place(&self, key: &Value<'_>) -> Result<Option<usize>> {
        if self.entries.len() <= SCANNED {
            return key.position_in(self.entries.iter().map(|(known, _)| known));
        }
        let hash = hash(key)?;
        for &(_, place) in self.index.range((hash, 0)..=(hash, usize::MAX)) {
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
