//! Why a parameter cannot take a value.

use std::fmt::Display;

use serde::de::{Expected, Unexpected};

use super::number::{self, NumberError};

/// The cause in an [`Error::Value`](crate::experiment::Error::Value).
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ValueError {
    #[error(transparent)]
    Number(#[from] NumberError),
    #[error("a quote or a bracket is not closed")]
    Unclosed,
    #[error("brackets are nested more than {0} deep")]
    TooDeep(usize),
    #[error("a value is missing before a comma")]
    EmptyItem,
    #[error("expected `name: value`, got `{0}`")]
    Entry(String),
    #[error(
        "commas separate values: write 1500 for 1,500 and 0.05 for 0,05, `1, 500` for two values, and text in quotes"
    )]
    CommaInNumber,
    #[error("the key `{0}` occurs twice")]
    DuplicateKey(String),
    #[error("two keys name the same entry")]
    EquivalentKeys,
    #[error("expected {expected}, got {actual}")]
    Type { expected: String, actual: String },
    #[error("there is no variant `{name}`; expected one of {}", variants.join(", "))]
    UnknownVariant { name: String, variants: &'static [&'static str] },
    #[error("there is no variant `{name}`, so it would be read as `{variant}`")]
    CatchAllVariant { name: String, variant: String },
    #[error("there is no field `{name}`; expected one of {}", fields.join(", "))]
    UnknownField { name: String, fields: Vec<String> },
    #[error("the field `{0}` is missing")]
    MissingField(&'static str),
    #[error(
        "the field `{0}` is missing and would be reset; give every field, or set one alone as `outer.inner=...`"
    )]
    ResetField(String),
    #[error("the type's `Deserialize` ignores this value")]
    Ignored,
    #[error("its current value `{0}` is not a number")]
    NotNumeric(String),
    #[error(
        "a percentage could be absolute or relative: write `+=0.1` to add 0.1, or `*=110%` to add a tenth"
    )]
    AddedPercentage,
    #[error("in `{key}`, {cause}")]
    Nested { key: String, cause: Box<Self> },
    #[error("{0}")]
    Custom(String),
}

impl ValueError {
    /// Says that the error lies under `key`.
    pub(super) fn nest(self, key: impl Display) -> Self {
        match self {
            Self::Nested { key: inner, cause } => Self::Nested { key: format!("{key}.{inner}"), cause },
            cause => Self::Nested { key: key.to_string(), cause: Box::new(cause) },
        }
    }

    pub(super) fn get_root_cause(&self) -> &Self {
        if let Self::Nested { cause, .. } = self { cause } else { self }
    }
}

impl serde::ser::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self::Custom(message.to_string())
    }
}

impl serde::de::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self::Custom(message.to_string())
    }

    fn invalid_type(actual: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        let is_numeric = expected
            .strip_prefix(['u', 'i', 'f'])
            .is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok());
        // Under `flatten` and `tag`, serde reads a value before it knows the type, so a bad number arrives as text.
        if let (true, Unexpected::Str(text)) = (is_numeric, actual)
            && let Err(cause) = number::reject_spaced_list(text).and_then(|()| number::parse_float(text))
        {
            return cause.into();
        }
        let expected = match expected.as_str() {
            "a boolean" => "true or false".to_owned(),
            _ if is_numeric && !expected.starts_with('f') => format!("an integer ({expected})"),
            _ if ["a sequence", "an array", "a tuple"].iter().any(|kind| expected.starts_with(kind)) => {
                format!("{expected}, in brackets as in [1,2,3]")
            }
            _ => expected,
        };
        Self::Type { expected, actual: actual.to_string() }
    }

    fn unknown_variant(name: &str, variants: &'static [&'static str]) -> Self {
        Self::UnknownVariant { name: name.to_owned(), variants }
    }

    fn unknown_field(name: &str, fields: &'static [&'static str]) -> Self {
        Self::UnknownField {
            name: name.to_owned(),
            fields: fields.iter().map(|&field| field.to_owned()).collect(),
        }
    }

    fn missing_field(field: &'static str) -> Self {
        Self::MissingField(field)
    }
}
