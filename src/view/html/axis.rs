//! Axes with round ticks. Positions are percentages, so a chart stretches and its text does not.

#[derive(Clone, Copy)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    /// An axis that just covers `values`, with at most `ticks + 1` ticks.
    pub fn over(values: impl IntoIterator<Item = f64>, ticks: u32) -> Self {
        let values = values.into_iter().filter(|value| value.is_finite());
        let range = values.map(|x| (x, x)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (mut low, mut high) = range.unwrap_or((0.0, 1.0));
        // Values that differ only by rounding are drawn as one.
        if high - low <= 1e-9 * high.abs() + 1e-200 {
            (low, high) = if high.abs() < 1e-199 { (0.0, 1.0) } else { (low.min(0.0), high.max(0.0)) };
        }
        let least = (high - low) / f64::from(ticks);
        let power = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|round| round * power >= least).unwrap_or(10.0) * power;
        Self { low, high, step }
    }

    /// The same axis, stretched to begin and end at a tick.
    pub fn rounded(self) -> Self {
        let Self { low, high, step } = self;
        Self { low: (low / step + 1e-9).floor() * step, high: (high / step - 1e-9).ceil() * step, step }
    }

    /// How far along `value` is, from 0 to 100.
    pub fn at(self, value: f64) -> f64 {
        (100.0 * (value - self.low) / (self.high - self.low)).clamp(0.0, 100.0)
    }

    /// Each tick's position and label.
    pub fn ticks(self) -> impl Iterator<Item = (f64, String)> {
        let (first, last) = ((self.low / self.step - 1e-6).ceil(), (self.high / self.step + 1e-6).floor());
        let digits = |x: f64| (x.log10() + 1e-9).floor();
        let largest = self.low.abs().max(self.high.abs());
        (first as i64..=last as i64).map(move |index| {
            let value = index as f64 * self.step;
            let label = match index {
                0 => "0".to_owned(),
                _ if (1e-4..1e7).contains(&largest) => {
                    format!("{value:.*}", (-digits(self.step)).max(0.0) as usize)
                }
                _ => format!("{value:.*e}", (digits(value.abs()) - digits(self.step)) as usize),
            };
            (self.at(value), label)
        })
    }
}
