//! The bytes of a trace that have yet to be written, and numbers as text without the cost of `format!`.

use std::{borrow::Cow, fmt::NumBuffer};

#[derive(Default)]
pub(super) struct Buffer {
    pub bytes: Vec<u8>,
}

impl Buffer {
    #[inline(always)]
    pub fn write_text(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub fn write_integer(&mut self, number: u64) -> &mut Self {
        self.write_text(number.format_into(&mut NumBuffer::new()))
    }

    /// Writes `scaled` / 10^`DECIMALS` with all its decimals.
    #[inline]
    pub fn write_fixed<const DECIMALS: usize>(&mut self, scaled: u64) -> &mut Self {
        let unit = 10_u64.pow(DECIMALS as u32);
        let (mut decimals, mut rest) = ([0; DECIMALS], (scaled % unit) as u32);
        for digit in decimals.iter_mut().rev() {
            (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        self.write_integer(scaled / unit).write_text(".").bytes.extend_from_slice(&decimals);
        self
    }

    /// Writes four decimals, unless that would hide a small `time`. It is right-aligned in `margin`.
    pub fn write_time(&mut self, time: f64, margin: &str) -> &mut Self {
        let padding = |width: usize| margin.get(width..).unwrap_or_default();
        if let Some(scaled) = round_to_ten_thousandths(time) {
            return self
                .write_text(padding(scaled.max(10_000).ilog10() as usize + 2))
                .write_fixed::<4>(scaled);
        }
        let is_plain = time == 0.0 || (0.01..1e15).contains(&time);
        let text = if is_plain { format!("{time:.4}") } else { format!("{time:.4e}") };
        self.write_text(padding(text.len())).write_text(&text)
    }
}

/// A usual time, rounded as `{:.4}` does it. The product's own rounding can take it onto a half, but
/// never past one.
fn round_to_ten_thousandths(time: f64) -> Option<u64> {
    let scaled = (time.to_bits() == 0 || (0.01..1e11).contains(&time)).then_some(time * 1e4)?;
    let (whole, rest) = (scaled as i64 as u64, scaled - scaled as i64 as f64);
    (rest != 0.5).then_some(whole + u64::from(rest > 0.5))
}

/// The same text as `number.to_string()`.
pub(super) fn format_float(number: f64, digits: &mut zmij::Buffer) -> Cow<'_, str> {
    const FINE: f64 = (1 << 24) as f64;
    if number == 0.0 || (1e-4..1e11).contains(&number.abs()) {
        let text = digits.format_finite(number);
        // Where two shortest texts are equally near, the two round differently. That takes at least
        // 16 digits, and a number with few bits after the point.
        if text.len() < 16 || (number * FINE) as i64 as f64 != number * FINE {
            return text.strip_suffix(".0").unwrap_or(text).into();
        }
    }
    number.to_string().into()
}
