//! Text tables with aligned columns.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::escape::escape_control_characters;

/// Aligned columns under a heading. A column that is empty throughout is left out.
pub(crate) struct Grid {
    /// For each column, the gap before it and whether it is aligned to the right.
    layout: Vec<(usize, bool)>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    /// `column_spec` has an `l` or an `r` for each column, with the gaps between them.
    pub(crate) fn new(column_spec: &str) -> Self {
        let layout =
            column_spec.split_inclusive(['l', 'r']).map(|column| (column.len() - 1, column.ends_with('r')));
        Self { layout: layout.collect(), rows: Vec::new() }
    }

    pub(crate) fn add_row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| escape_control_characters(&cell).into_owned()).collect());
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.layout.len()).map(width).collect();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, &(gap, right)), &width) in row.iter().zip(&self.layout).zip(&widths) {
                let (gap, padding) =
                    (" ".repeat(if width == 0 { 0 } else { gap }), " ".repeat(width - cell.width()));
                line.extend(
                    if right { [&gap, &padding, cell] } else { [&gap, cell, &padding] }.map(String::as_str),
                );
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
