//! One chunk of JSON records into grids.

use std::sync::Arc;

use arrow_buffer::Buffer;
use hashbrown::HashMap;

use super::members::{Member, read_object};
use super::records::Chunk;
use super::template::Template;
use crate::data::grid::{Cell, CellWriter, Grid};

/// A grid remembers at most this many keys that no wanted column has.
const MAX_OTHER_KEYS: usize = 100;

/// The columns of a file, and which of them are wanted.
pub struct Columns {
    names: Vec<String>,
    positions: HashMap<Vec<u8>, usize>,
    /// The position in the header of each wanted column.
    wanted: Vec<usize>,
    /// A row has a cell for each wanted column, and one last null cell that all the others share. A file with a new
    /// key in each record would otherwise cost its rows times its keys.
    cell_of_column: Arc<[usize]>,
}

impl Columns {
    pub fn new(names: &[String], is_wanted: &[bool]) -> Self {
        let wanted: Vec<usize> = (0..names.len()).filter(|&position| is_wanted[position]).collect();
        let mut cell_of_column = vec![wanted.len(); names.len()];
        wanted.iter().enumerate().for_each(|(cell, &position)| cell_of_column[position] = cell);
        let positions = names.iter().map(|name| name.as_bytes().to_vec()).zip(0..).collect();
        Columns { names: names.to_vec(), positions, wanted, cell_of_column: cell_of_column.into() }
    }

    /// The position of `key`, which is usually where the record has it.
    #[inline]
    fn position(&self, key: &[u8], in_record: usize) -> Option<usize> {
        if self.names.get(in_record).is_some_and(|name| name.as_bytes() == key) {
            Some(in_record)
        } else {
            self.positions.get(key).copied()
        }
    }

    fn is_wanted(&self, position: usize) -> bool {
        self.cell_of_column[position] < self.wanted.len()
    }
}

pub struct Rows {
    columns: Arc<Columns>,
    /// Its bytes have moved to `writer`.
    chunk: Chunk,
    writer: CellWriter,
    is_all_utf8: bool,
    /// The entries of the record at hand.
    entries: Vec<Member>,
    /// From a record of the grid at hand, so the grid already knows which keys such records lack or add.
    template: Option<Template>,
    /// The number of records that earlier grids took. `None` before the first grid.
    taken: Option<usize>,
    /// For each column, the last of the chunk's records that had its key.
    last_record_with: Vec<usize>,
}

impl Rows {
    pub fn new(mut chunk: Chunk, columns: Arc<Columns>) -> Self {
        Rows {
            is_all_utf8: simdutf8::basic::from_utf8(&chunk.bytes).is_ok(),
            writer: CellWriter::over(Buffer::from_vec(std::mem::take(&mut chunk.bytes))),
            entries: Vec::new(),
            template: None,
            last_record_with: vec![usize::MAX; columns.names.len()],
            columns,
            chunk,
            taken: None,
        }
    }

    pub fn next(&mut self) -> Option<Grid> {
        if self.taken == Some(self.chunk.records.len()) {
            return None;
        }
        let mut grid = Grid::new(self.columns.wanted.len() + 1);
        grid.cell_of_column = Some(self.columns.cell_of_column.clone());
        grid.blank_rows = std::mem::take(&mut self.chunk.blank_lines);
        // Every column counts, wanted or not, so that each pass over a file has the same batches.
        let start = self.taken.unwrap_or(0);
        let end = self.chunk.records.len().min(start + Grid::max_rows(self.columns.names.len()));
        grid.cells.reserve((end - start) * grid.width);
        self.template = None;
        for record in start..end {
            let (range, line) = self.chunk.records[record].clone();
            grid.cells.resize(grid.cells.len() + grid.width, Cell::NULL);
            match self.fill_row(record, &mut grid) {
                Ok(()) => grid.lines.push(line),
                Err(cause) => _ = grid.push_malformed(line, cause, &self.writer.source[range]),
            }
        }
        self.taken = Some(end);
        grid.text = self.writer.take_text();
        Some(grid)
    }

    /// Fills the grid's last row from a record. The error says why the record is malformed.
    fn fill_row(&mut self, record: usize, grid: &mut Grid) -> Result<(), String> {
        let Rows { columns, writer, entries, template, last_record_with, .. } = self;
        let (stretch, first_cell) = (self.chunk.records[record].0.clone(), grid.rows() * grid.width);
        if !self.is_all_utf8 && simdutf8::basic::from_utf8(&writer.source[stretch.clone()]).is_err() {
            return Err("bytes that are not UTF-8".into());
        }
        if template.as_mut().is_some_and(|known| known.fills(&mut grid.cells[first_cell..], stretch.clone(), writer)) {
            return Ok(());
        }
        entries.clear();
        read_object(writer, stretch.clone(), entries)?;
        let mut filled = 0;
        for (in_record, entry) in entries.iter().enumerate() {
            let Some(position) = columns.position(writer.bytes(entry.key), in_record) else { continue };
            if std::mem::replace(&mut last_record_with[position], record) == record {
                return Err(format!("the key `{}` is repeated", columns.names[position]));
            }
            if columns.is_wanted(position) {
                grid.cells[first_cell + columns.cell_of_column[position]] = entry.value(writer);
                filled += 1;
            }
        }
        if filled < columns.wanted.len() {
            grid.lacking.extend(columns.wanted.iter().filter(|&&position| last_record_with[position] != record));
            for key in entries.iter().map(|entry| writer.bytes(entry.key)) {
                let is_other = columns.positions.get(key).is_none_or(|&position| !columns.is_wanted(position));
                if is_other
                    && grid.strays.len() < MAX_OTHER_KEYS
                    && !grid.strays.contains(&*String::from_utf8_lossy(key))
                {
                    grid.strays.insert(String::from_utf8_lossy(key).into_owned());
                }
            }
        }
        if grid.rows() == grid.malformed.len() {
            let place = |entry: &Member| {
                let position = *columns.positions.get(writer.bytes(entry.key))?;
                columns.is_wanted(position).then(|| columns.cell_of_column[position])
            };
            // This is the grid's first record that is well formed.
            *template = Template::of(&writer.source, stretch, entries.iter().map(place).collect());
        }
        Ok(())
    }
}
