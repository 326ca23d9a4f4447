//! The number grammar of parameters and options: `2`, `.5`, `1e3`, `10_000`, `1 200.5`, `5%`, `1/3`, `inf`.

use std::str::FromStr;

const THOUSANDS_SEPARATORS: [char; 7] = [',', ' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];

/// The number of digits of `u128::MAX`.
const MAX_INTEGER_DIGITS: i64 = 39;

/// Why a text is not the expected number.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum NumberError {
    #[error("expected a number, such as 480, 7.5 or 1e6")]
    Syntax,
    #[error("expected an integer")]
    NotInteger,
    #[error("expected a non-negative integer")]
    Negative,
    #[error("the value is outside the range of {0}")]
    Range(&'static str),
    #[error("division by zero")]
    DivisionByZero,
    #[error("a leading + could mean an increment: write {0} for the value itself")]
    LeadingPlus(String),
    #[error("a comma could mark decimals or thousands: write 7.5 for 7,5 and 1200 for 1,200")]
    Comma,
    #[error(
        "this could be a list, or one number with separators for decimals or thousands: for one number, write {0}"
    )]
    List(String),
    #[error("this could be a list: separate values with commas, and write a number without spaces")]
    SpacedList,
    #[error("the point could mark thousands: write {0} or {0}000")]
    Point(String),
}

/// A number exactly as it was written.
pub(super) enum Number {
    Infinite { is_negative: bool },
    Finite { numerator: Decimal, denominator: Option<Decimal> },
}

/// `digits × 10^exponent`. The digits neither begin nor end with 0, so zero has none.
pub(super) struct Decimal {
    is_negative: bool,
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn parse(text: &str) -> Result<Self, NumberError> {
        let text = text.trim();
        let (is_negative, text) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent: i32 = exponent.parse().map_err(|_| NumberError::Syntax)?;
        let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = remove_underscores(fraction)?;
        let digits = remove_underscores(&remove_separators(integer, mantissa.contains('.'))?)? + &fraction;
        if digits.is_empty() {
            return Err(NumberError::Syntax);
        }
        let significant = digits.trim_end_matches('0');
        let exponent =
            i64::from(exponent) - fraction.len() as i64 + (digits.len() - significant.len()) as i64;
        Ok(match significant.trim_start_matches('0') {
            "" => Self { is_negative: false, digits: String::new(), exponent: 0 },
            digits => Self { is_negative, digits: digits.to_owned(), exponent },
        })
    }

    fn format_mantissa(&self) -> String {
        format!("{}0{}", if self.is_negative { "-" } else { "" }, self.digits)
    }

    fn to_float(&self) -> f64 {
        format!("{}e{}", self.format_mantissa(), self.exponent).parse().expect("a decimal is a float literal")
    }

    fn to_ratio(&self) -> Option<(i128, i128)> {
        let mantissa: i128 = self.format_mantissa().parse().ok()?;
        let power = 10_i128.checked_pow(self.exponent.unsigned_abs().try_into().ok()?)?;
        Some(if self.exponent < 0 { (mantissa, power) } else { (mantissa.checked_mul(power)?, 1) })
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn remove_underscores(text: &str) -> Result<String, NumberError> {
    if text.is_empty() || text.split('_').all(is_digits) {
        return Ok(text.replace('_', ""));
    }
    Err(if text.contains(',') { NumberError::Comma } else { NumberError::Syntax })
}

/// Removes the thousands separators of an integer part, unless they could separate the items of a list.
fn remove_separators(integer: &str, has_fraction: bool) -> Result<String, NumberError> {
    let Some(separator) = integer.chars().find(|c| THOUSANDS_SEPARATORS.contains(c)) else {
        return Ok(integer.to_owned());
    };
    let groups: Vec<&str> = integer.split(separator).collect();
    let (first, rest) = (groups[0], &groups[1..]);
    let is_grouped = groups.iter().all(|group| is_digits(group))
        && first.len() <= 3
        && !first.starts_with('0')
        && rest.iter().all(|group| group.len() == 3);
    if !is_grouped {
        return Err(if integer.contains(',') { NumberError::Comma } else { NumberError::Syntax });
    }
    // No item of a list begins with 0, as the groups of `1,000` and `1,050,300` do.
    let could_be_list = !rest.iter().any(|group| group.starts_with('0'))
        && match separator {
            ',' => !(first.len() == 1 && has_fraction),
            ' ' => first.len() == 3,
            _ => false,
        };
    if could_be_list {
        let suffix = if has_fraction { " before the point" } else { "" };
        return Err(NumberError::List(groups.concat() + suffix));
    }
    Ok(groups.concat())
}

impl Number {
    pub(super) fn parse(text: &str) -> Result<Self, NumberError> {
        let text = text.trim().replace('−', "-");
        if let "inf" | "infinity" | "∞" =
            text.strip_prefix(['+', '-']).unwrap_or(&text).to_lowercase().as_str()
        {
            return Ok(Self::Infinite { is_negative: text.starts_with('-') });
        }
        if let Some(unsigned) = text.strip_prefix('+').filter(|rest| !rest.trim().starts_with('+')) {
            Self::parse(unsigned)?;
            return Err(NumberError::LeadingPlus(unsigned.trim().to_owned()));
        }
        let (numerator, denominator) = if let Some(percentage) = text.strip_suffix('%') {
            // A shift of the exponent makes 2.9% the same float as 0.029.
            let decimal = Decimal::parse(percentage)?;
            (Decimal { exponent: decimal.exponent - 2, ..decimal }, None)
        } else if let Some((numerator, denominator)) = text.split_once('/') {
            (Decimal::parse(numerator)?, Some(Decimal::parse(denominator)?))
        } else {
            (Decimal::parse(&text)?, None)
        };
        if denominator.as_ref().is_some_and(|denominator| denominator.digits.is_empty()) {
            return Err(NumberError::DivisionByZero);
        }
        Ok(Self::Finite { numerator, denominator })
    }

    pub(super) fn to_float(&self) -> Result<f64, NumberError> {
        match self {
            Self::Infinite { is_negative } => {
                Ok(if *is_negative { f64::NEG_INFINITY } else { f64::INFINITY })
            }
            Self::Finite { numerator, denominator } => {
                let value = numerator.to_float() / denominator.as_ref().map_or(1.0, Decimal::to_float);
                let is_in_range = value.is_finite() && (value != 0.0 || numerator.digits.is_empty());
                if is_in_range { Ok(value) } else { Err(NumberError::Range("f64")) }
            }
        }
    }

    /// Returns the numerator and the denominator, if they fit.
    pub(super) fn to_ratio(&self) -> Option<(i128, i128)> {
        let Self::Finite { numerator, denominator } = self else { return None };
        let (a, b) = numerator.to_ratio()?;
        let (c, d) = denominator.as_ref().map_or(Some((1, 1)), Decimal::to_ratio)?;
        Some((a.checked_mul(d)?, b.checked_mul(c)?))
    }
}

/// Parses a float. `1,000` is refused, since it is 1 where the comma marks decimals.
pub(crate) fn parse_float(text: &str) -> Result<f64, NumberError> {
    let value = Number::parse(text)?.to_float()?;
    if text.matches(',').count() == 1 && !text.contains('.') { Err(NumberError::Comma) } else { Ok(value) }
}

/// Parses an integer without rounding, also from `1e3`, `2.0` or `6/2`.
pub(crate) fn parse_integer<T: FromStr>(text: &str) -> Result<T, NumberError> {
    let number = Number::parse(text)
        .map_err(|error| if error == NumberError::Syntax { NumberError::NotInteger } else { error })?;
    reject_thousands_point(text)?;
    let out_of_range = NumberError::Range(std::any::type_name::<T>());
    let digits = match &number {
        _ if text.contains('%') => return Err(NumberError::NotInteger),
        Number::Finite { numerator, denominator: None } if numerator.exponent >= 0 => {
            numerator.format_mantissa() + &"0".repeat(numerator.exponent.min(MAX_INTEGER_DIGITS) as usize)
        }
        _ => match number.to_ratio() {
            Some((numerator, denominator)) if numerator.checked_rem(denominator) == Some(0) => {
                (numerator / denominator).to_string()
            }
            _ => return Err(NumberError::NotInteger),
        },
    };
    let is_unsigned = "-1".parse::<T>().is_err();
    digits.parse().map_err(|_| {
        if is_unsigned && digits.starts_with('-') { NumberError::Negative } else { out_of_range }
    })
}

/// Rejects `2.000`, which as an integer is 2 in some locales and 2000 in others.
pub(super) fn reject_thousands_point(text: &str) -> Result<(), NumberError> {
    match text.trim().strip_suffix(".000").and_then(|lead| lead.replace('−', "-").parse::<i16>().ok()) {
        Some(lead @ (-999..=-1 | 1..=999)) => Err(NumberError::Point(lead.to_string())),
        _ => Ok(()),
    }
}

/// Rejects `50 100` where several values are allowed, since the space could stand for a comma.
pub(super) fn reject_spaced_list(text: &str) -> Result<(), NumberError> {
    let words: Vec<&str> = text.split_ascii_whitespace().collect();
    if words.len() > 1 && words.iter().all(|word| Number::parse(word).is_ok() && !has_leading_zero(word)) {
        return Err(NumberError::SpacedList);
    }
    Ok(())
}

/// Whether `text` is a number such as `000` or `05`, which follows the comma in `1,000` or `0,05`.
pub(super) fn has_leading_zero(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) && Number::parse(text).is_ok()
}
