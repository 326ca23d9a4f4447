//! Relative assignments: `+=`, `-=`, `*=` and `/=`.

use super::error::ValueError;
use super::number::{self, Number, NumberError};
use super::value::Value;

/// The operator of a relative assignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operator {
    pub(super) const ALL: [Self; 4] = [Self::Add, Self::Subtract, Self::Multiply, Self::Divide];

    pub(super) fn to_symbol(self) -> char {
        match self {
            Self::Add => '+',
            Self::Subtract => '-',
            Self::Multiply => '*',
            Self::Divide => '/',
        }
    }

    /// Computes `current` with `operand`. Decimals are exact, so `0.1 += 0.2` is the float that `0.3` is.
    pub(super) fn apply(self, current: &Value, operand: &str) -> Result<Value, ValueError> {
        let operand = operand.strip_prefix('+').unwrap_or(operand);
        let is_additive = matches!(self, Self::Add | Self::Subtract);
        let current = current.unwrap_inner();
        let is_integer = match current {
            Value::Integer(_) | Value::LargeInteger(_) => true,
            Value::F32(_) | Value::F64(_) => false,
            Value::List(items) if !is_additive && !items.is_empty() => {
                return items
                    .iter()
                    .map(|item| self.apply(item, operand))
                    .collect::<Result<_, _>>()
                    .map(Value::List);
            }
            _ => return Err(ValueError::NotNumeric(current.to_string())),
        };
        number::reject_spaced_list(operand)?;
        if is_additive && operand.ends_with('%') {
            return Err(ValueError::AddedPercentage);
        }
        if is_additive && is_integer {
            number::parse_integer::<i128>(operand)?;
        }
        let (left, right) = (Number::parse(&current.to_string())?, Number::parse(operand)?);
        let (left_float, right_float) = (left.to_float()?, right.to_float()?);
        if self == Self::Divide && right_float == 0.0 {
            return Err(NumberError::DivisionByZero.into());
        }
        let ratio =
            left.to_ratio().zip(right.to_ratio()).and_then(|(left, right)| self.compute_ratio(left, right));
        let is_exact_float = |integer: i128| integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
        let result = match ratio {
            Some((numerator, denominator)) if is_integer && numerator.checked_rem(denominator) == Some(0) => {
                return Ok(Value::Integer(numerator / denominator));
            }
            None if is_integer => return Err(NumberError::Range("i128").into()),
            Some((numerator, denominator)) if is_exact_float(numerator) && is_exact_float(denominator) => {
                numerator as f64 / denominator as f64
            }
            _ => self.compute_float(left_float, right_float),
        };
        if result.is_nan() || (result.is_infinite() && left_float.is_finite() && right_float.is_finite()) {
            return Err(NumberError::Range("f64").into());
        }
        // The addition turns -0 into 0.
        Ok(Value::F64(result + 0.0))
    }

    fn compute_ratio(self, (a, b): (i128, i128), (c, d): (i128, i128)) -> Option<(i128, i128)> {
        let numerator = match self {
            Self::Add => a.checked_mul(d)?.checked_add(c.checked_mul(b)?),
            Self::Subtract => a.checked_mul(d)?.checked_sub(c.checked_mul(b)?),
            Self::Multiply => a.checked_mul(c),
            Self::Divide => a.checked_mul(d),
        };
        numerator.zip(b.checked_mul(if self == Self::Divide { c } else { d }))
    }

    fn compute_float(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        }
    }
}
