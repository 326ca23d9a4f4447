//! Builds parameters from a [`Value`]. The type that reads a token decides its meaning: `007` is 7 or text.

use serde::de::value::{SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, Unexpected, Visitor};

use super::error::ValueError;
use super::number;
use super::path::find_name;
use super::value::Value;

type Result<T> = std::result::Result<T, ValueError>;

pub(super) fn parse_bool(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn is_none(token: &str) -> bool {
    token.eq_ignore_ascii_case("none") || token.eq_ignore_ascii_case("null")
}

/// Gives a token its likeliest type, for `flatten`, `tag` and `untagged`, which do not state one.
fn infer_type(token: &str) -> Value {
    let number = number::reject_spaced_list(token).and_then(|()| {
        number::parse_integer::<u64>(token)
            .map(i128::from)
            .or_else(|_| number::parse_integer::<i64>(token).map(i128::from))
            .map(Value::Integer)
            .or_else(|_| number::parse_float(token).map(Value::F64))
    });
    let value = number.ok().or_else(|| parse_bool(token).map(Value::Bool));
    value.unwrap_or_else(|| if is_none(token) { Value::None } else { Value::String(token.to_owned()) })
}

macro_rules! deserialize_numbers {
    ($parse:path; $($method:ident => $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            let Some(text) = self.as_text() else { return self.deserialize_any(visitor) };
            number::reject_spaced_list(text)?;
            visitor.$visit($parse(text)?)
        }
    )*};
}

macro_rules! deserialize_strings {
    ($($method:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.as_text() {
                Some(text) => visitor.visit_str(text),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &Value {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Integer(value) => match (u64::try_from(*value), i64::try_from(*value)) {
                (Ok(unsigned), _) => visitor.visit_u64(unsigned),
                (_, Ok(signed)) => visitor.visit_i64(signed),
                _ => visitor.visit_i128(*value),
            },
            Value::LargeInteger(value) => visitor.visit_u128(*value),
            Value::F32(value) => visitor.visit_f32(*value),
            Value::F64(value) => visitor.visit_f64(*value),
            Value::Char(value) => visitor.visit_char(*value),
            Value::String(text) => visitor.visit_str(text),
            Value::Unit => visitor.visit_unit(),
            Value::None | Value::Skipped => visitor.visit_none(),
            Value::Some(inner) => visitor.visit_some(&**inner),
            Value::Newtype(inner) => visitor.visit_newtype_struct(&**inner),
            Value::List(items) => SeqDeserializer::new(items.iter()).deserialize_any(visitor),
            Value::Map(entries) => visitor.visit_map(Entries::new(entries, None)),
            Value::Token(token) => infer_type(token).deserialize_any(visitor),
        }
    }

    deserialize_numbers!(number::parse_integer;
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64, deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8, deserialize_u16 => visit_u16, deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64, deserialize_u128 => visit_u128);
    deserialize_numbers!(number::parse_float; deserialize_f32 => visit_f64, deserialize_f64 => visit_f64);
    deserialize_strings!(deserialize_char, deserialize_str, deserialize_string, deserialize_identifier);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.as_text().and_then(parse_bool) {
            Some(value) => visitor.visit_bool(value),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Value::None | Value::Unit => visitor.visit_none(),
            Value::Token(token) if is_none(token) => visitor.visit_none(),
            Value::Some(inner) => visitor.visit_some(&**inner),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(if let Value::Newtype(inner) = self { inner } else { self })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            Value::Map(entries) => visitor.visit_map(Entries::new(entries, Some(fields))),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let (name, data) = match self {
            Value::Map(entries) if entries.len() == 1 => (entries[0].0.to_string(), &entries[0].1),
            _ => (self.to_string(), &Value::Unit),
        };
        // `#[serde(other)]` would take any misspelt name.
        let name = find_name(variants, &name).ok_or_else(|| ValueError::unknown_variant(&name, variants))?;
        visitor.visit_enum(Variant { name, data })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct seq tuple tuple_struct map);
}

impl IntoDeserializer<'_, ValueError> for &Value {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The entries of a map, or of a struct with these `fields`.
struct Entries<'a> {
    remaining: std::slice::Iter<'a, (Value, Value)>,
    current: Option<&'a (Value, Value)>,
    fields: Option<&'static [&'static str]>,
}

impl<'a> Entries<'a> {
    fn new(entries: &'a [(Value, Value)], fields: Option<&'static [&'static str]>) -> Self {
        Self { remaining: entries.iter(), current: None, fields }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = ValueError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.current = self.remaining.find(|(_, value)| *value != Value::Skipped);
        let key = match (self.current, self.fields) {
            (None, _) => return Ok(None),
            (Some((Value::Token(name), _)), Some(fields)) => {
                let field = find_name(fields, name).ok_or_else(|| ValueError::unknown_field(name, fields))?;
                seed.deserialize(StrDeserializer::new(field))
            }
            (Some((key, _)), _) => seed.deserialize(key),
        };
        key.map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = self.current.expect("a key precedes its value");
        // Entries with a token for a key are input; the caller names the path down to them.
        seed.deserialize(value)
            .map_err(|cause| if let Value::Token(key) = key { cause.nest(key) } else { cause })
    }
}

struct Variant<'a> {
    name: &'static str,
    data: &'a Value,
}

impl<'a> Variant<'a> {
    fn require_data(self) -> Result<&'a Value> {
        if *self.data == Value::Unit {
            return Err(ValueError::Type {
                expected: format!("{}(...) with its data", self.name),
                actual: "only its name".to_owned(),
            });
        }
        Ok(self.data)
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = ValueError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(StrDeserializer::<ValueError>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = ValueError;

    fn unit_variant(self) -> Result<()> {
        match self.data {
            Value::Unit => Ok(()),
            data => Err(ValueError::invalid_type(
                Unexpected::Other(&data.to_string()),
                &format!("no data for {}", self.name).as_str(),
            )),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.data).map_err(|cause| self.require_data().err().unwrap_or(cause))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.require_data()?.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.require_data()?.deserialize_struct("", fields, visitor)
    }
}
