//! Converts parameters to a [`Value`].
//!
//! The value types of other crates cannot serve: they receive a `HashSet` as a sequence in an order that changes
//! from run to run, and drop the names of skipped fields.

use serde::ser::{self, Serialize};

use super::error::ValueError;
use super::value::Value;

type Result<T = Value> = std::result::Result<T, ValueError>;

pub(super) fn to_value<T: Serialize + ?Sized>(value: &T) -> Result {
    value.serialize(Serializer)
}

struct Serializer;

/// The items of a list or the entries of a map, and the variant that holds them.
struct Compound<T> {
    variant: Option<&'static str>,
    items: Vec<T>,
}

type List = Compound<Value>;
type Map = Compound<(Value, Value)>;

impl<T> Compound<T> {
    fn new(variant: Option<&'static str>) -> Result<Self> {
        Ok(Self { variant, items: Vec::new() })
    }

    fn finish(self, wrap: fn(Vec<T>) -> Value) -> Result {
        let value = wrap(self.items);
        Ok(match self.variant {
            Some(variant) => Value::Map(vec![(Value::String(variant.to_owned()), value)]),
            None => value,
        })
    }
}

macro_rules! serialize_scalars {
    ($($method:ident($type:ty) => $variant:ident,)*) => {$(
        fn $method(self, value: $type) -> Result {
            Ok(Value::$variant(value.into()))
        }
    )*};
}

impl ser::Serializer for Serializer {
    type Ok = Value;
    type Error = ValueError;
    type SerializeSeq = List;
    type SerializeTuple = List;
    type SerializeTupleStruct = List;
    type SerializeTupleVariant = List;
    type SerializeMap = Map;
    type SerializeStruct = Map;
    type SerializeStructVariant = Map;

    serialize_scalars! {
        serialize_bool(bool) => Bool,
        serialize_i8(i8) => Integer,
        serialize_i16(i16) => Integer,
        serialize_i32(i32) => Integer,
        serialize_i64(i64) => Integer,
        serialize_i128(i128) => Integer,
        serialize_u8(u8) => Integer,
        serialize_u16(u16) => Integer,
        serialize_u32(u32) => Integer,
        serialize_u64(u64) => Integer,
        serialize_f32(f32) => F32,
        serialize_f64(f64) => F64,
        serialize_char(char) => Char,
        serialize_str(&str) => String,
    }

    fn serialize_u128(self, value: u128) -> Result {
        Ok(value.try_into().map_or(Value::LargeInteger(value), Value::Integer))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Result {
        Ok(Value::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        Ok(Value::Some(to_value(value)?.into()))
    }

    fn serialize_unit(self) -> Result {
        Ok(Value::Unit)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result {
        Ok(Value::Unit)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result {
        Ok(Value::Newtype(to_value(value)?.into()))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<List> {
        List::new(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<List> {
        List::new(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<List> {
        List::new(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<List> {
        List::new(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Map> {
        Map::new(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Map> {
        Map::new(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Map> {
        Map::new(Some(variant))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, collection: I) -> Result {
        let mut items = collection.into_iter().map(|item| to_value(&item)).collect::<Result<Vec<_>>>()?;
        // Serde's data model has no sets, so only the type tells that the order is arbitrary.
        if std::any::type_name::<I>().split('<').next().is_some_and(|path| path.ends_with("HashSet")) {
            items.sort_by(Value::compare);
        }
        Ok(Value::List(items))
    }
}

macro_rules! impl_list_traits {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for List {
            type Ok = Value;
            type Error = ValueError;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
                self.items.push(to_value(item)?);
                Ok(())
            }

            fn end(self) -> Result {
                self.finish(Value::List)
            }
        }
    )*};
}

impl_list_traits!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

macro_rules! impl_struct_traits {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Map {
            type Ok = Value;
            type Error = ValueError;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<()> {
                ser::SerializeMap::serialize_entry(self, key, value)
            }

            fn skip_field(&mut self, key: &'static str) -> Result<()> {
                ser::SerializeMap::serialize_key(self, key)
            }

            fn end(self) -> Result {
                self.finish(Value::Map)
            }
        }
    )*};
}

impl_struct_traits!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Map {
    type Ok = Value;
    type Error = ValueError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.items.push((to_value(key)?, Value::Skipped));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.items.last_mut().expect("a key precedes its value").1 = to_value(value)?;
        Ok(())
    }

    fn end(self) -> Result {
        self.finish(Value::Map)
    }
}
