//! Reading typed settings out of plain values, with refusals that keep their parts apart.
//!
//! Serde's own errors are sentences about Rust's types. These say what to write instead.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer, StrDeserializer, UnitDeserializer};
use serde::de::{self, DeserializeOwned, Expected, IntoDeserializer, Unexpected, Visitor};
use serde_json::Value;

use crate::error::suggest;

/// Why a value cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("unknown key `{0}`; {remedy}", remedy = suggest(.0, *.1))]
    Key(String, &'static [&'static str]),
    #[error("unknown value `{0}`; {remedy}", remedy = suggest(.0, *.1))]
    Choice(String, &'static [&'static str]),
    #[error("found {found}, expected {}", in_plain_words(.expected))]
    Type { found: String, expected: String },
    /// No table, where one with these keys belongs.
    #[error("write this as a table")]
    Table(&'static [&'static str]),
    #[error("{0}")]
    Other(String),
}

impl de::Error for Refusal {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Other(message.to_string())
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::Type { found: found.to_string(), expected: expected.to_string() }
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(typed: &str, known: &'static [&'static str]) -> Self {
        Self::Choice(typed.to_owned(), known)
    }

    fn unknown_field(typed: &str, known: &'static [&'static str]) -> Self {
        Self::Key(typed.to_owned(), known)
    }
}

/// What a type `expected`, in a user's terms if it is one of Rust's own.
fn in_plain_words(expected: &str) -> &str {
    fn is<T: DeserializeOwned>(wanted: &str) -> bool {
        matches!(T::deserialize(UnitDeserializer::new()), Err(Refusal::Type { expected, .. }) if expected == wanted)
    }
    let words = [
        (
            is::<usize>(expected) || is::<u64>(expected) || is::<u32>(expected),
            "a whole number from 0 up, without quotes",
        ),
        (is::<i32>(expected) || is::<i64>(expected), "a whole number, without quotes"),
        (is::<f64>(expected), "a number, without quotes"),
        (is::<bool>(expected), "true or false, without quotes"),
        (is::<Vec<()>>(expected), "a list in [brackets]"),
    ];
    words.into_iter().find_map(|(applies, words)| applies.then_some(words)).unwrap_or(expected)
}

/// A value, for serde to read.
pub struct Reader<'a>(pub &'a Value);

impl IntoDeserializer<'_, Refusal> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(whole), _) => visitor.visit_u64(whole),
                (_, Some(negative)) => visitor.visit_i64(negative),
                _ => visitor.visit_f64(number.as_f64().unwrap_or_default()),
            },
            Value::String(text) => visitor.visit_str(text),
            Value::Array(items) => SeqDeserializer::new(items.iter().map(Reader)).deserialize_any(visitor),
            Value::Object(table) => {
                MapDeserializer::new(table.iter().map(|(key, value)| (&**key, Reader(value)))).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// One value stands for a list of one.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        if self.0.is_array() || self.0.is_null() {
            self.deserialize_any(visitor)
        } else {
            visitor.visit_seq(SeqDeserializer::new([self].into_iter()))
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        if self.0.is_object() { self.deserialize_any(visitor) } else { Err(Refusal::Table(keys)) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Refusal> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        match self.0 {
            Value::String(text) => {
                let name = known.iter().copied().find(|name| name.eq_ignore_ascii_case(text.trim()));
                visitor.visit_enum(StrDeserializer::new(name.unwrap_or(text)))
            }
            // A variant with values, as a registered extractor's settings may have.
            Value::Object(table) => {
                let entries = table.iter().map(|(key, value)| (&**key, Reader(value)));
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entries)))
            }
            other => Err(Refusal::Choice(other.to_string(), known)),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct tuple
        tuple_struct identifier ignored_any
    }
}
