//! Python's plain values straight into serde's types, which is several times as fast as going through JSON.

use std::cell::Cell;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

const MAX_DEPTH: usize = 100;

/// The value, and the bytes of its strings. There is none if the object is faulty, or holds anything but dictionaries,
/// lists, strings, numbers and `None`.
pub fn read<T: DeserializeOwned>(object: &Bound<'_, PyAny>) -> Option<(T, usize)> {
    let bytes = Cell::new(0);
    let value = T::deserialize(Plain { object: object.clone(), depth: 0, bytes: &bytes }).ok()?;
    Some((value, bytes.get()))
}

struct Plain<'a, 'py> {
    object: Bound<'py, PyAny>,
    depth: usize,
    bytes: &'a Cell<usize>,
}

impl<'de> Deserializer<'de> for Plain<'_, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Self { object, depth, bytes } = self;
        let inner = |object| Plain { object, depth: depth + 1, bytes };
        if let Ok(text) = object.cast_exact::<PyString>() {
            let text = text.to_str().map_err(Error::custom)?;
            bytes.set(bytes.get() + text.len());
            visitor.visit_str(text)
        } else if depth > MAX_DEPTH {
            Err(Error::custom("too deep"))
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            visitor
                .visit_map(MapDeserializer::new(dict.iter().map(|(key, value)| (inner(key), inner(value)))))
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            visitor.visit_seq(SeqDeserializer::new(list.iter().map(inner)))
        } else if object.is_none() {
            visitor.visit_unit()
        } else if let Ok(flag) = object.cast_exact::<PyBool>() {
            visitor.visit_bool(flag.is_true())
        } else if let Ok(number) = object.cast_exact::<PyInt>() {
            visitor.visit_i64(number.extract().map_err(Error::custom)?)
        } else if let Some(number) =
            object.cast_exact::<PyFloat>().ok().map(|it| it.value()).filter(|it| it.is_finite())
        {
            visitor.visit_f64(number)
        } else {
            Err(Error::custom("not plain"))
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_> for Plain<'_, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
