//! Holds the records of every key rule, and moves them to a nameless temporary file past the limit.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::ArrayRef;
use bytes::Bytes;
use foldhash::quality::RandomState;

use super::encode::{self, Records, SHORT_PARTITIONS};
use super::identity;
use crate::contract::checklist::{RuleKind, SlotId};
use crate::contract::{Metric, Type};
use crate::data::scan::BatchId;
use crate::data::storage::blob::Window;
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::view::{View, both};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// Keys of the dataset that is referred to.
    Target,
    /// Keys of the data under test.
    Checked,
}

/// One batch's keys for one rule.
pub struct Block {
    pub rule: usize,
    pub batch: BatchId,
    pub positions: usize,
}

/// The records in memory for each rule and side, with the numbers of their blocks.
type Held = BTreeMap<(usize, Side), Vec<(u32, Records)>>;

#[derive(Default)]
struct Memory {
    blocks: Vec<Block>,
    held: Held,
    bytes: u64,
}

#[derive(Default)]
struct Disk {
    file: Option<Arc<File>>,
    length: u64,
    /// For each rule, side and partition, stretches of the file. Each is a series of a block's number,
    /// the length of its records, and those.
    segments: BTreeMap<(usize, Side, usize), Vec<Range<u64>>>,
}

pub struct KeyStore {
    limit: u64,
    hasher: RandomState,
    memory: Mutex<Memory>,
    disk: Mutex<Disk>,
}

/// A [`KeyStore`] to which no more keys will be added.
pub struct FinishedStore {
    pub limit: u64,
    pub blocks: Vec<Block>,
    held: Held,
    disk: Disk,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn spill_failed(cause: io::Error) -> Error {
    Error::output(format!("{}: cannot spill keys to this folder: {cause}", std::env::temp_dir().display()))
        .help("free some space, set TMPDIR to another folder, or raise --memory-limit")
}

impl KeyStore {
    pub fn new(limit: u64) -> Self {
        KeyStore { limit, hasher: RandomState::default(), memory: Mutex::default(), disk: Mutex::default() }
    }

    /// Adds the keys that `slots` make in one batch. A key with a bad cell in it is left out, and so is one with a
    /// null, except where whole rows are compared.
    pub fn add(&self, rule: usize, side: Side, batch: BatchId, view: &View, slots: &[SlotId]) -> Result<()> {
        let Some(read) = view.all(slots) else { return Ok(()) };
        // A target's view has a checklist of its own, which lacks the rule.
        let kind = if side == Side::Checked { Some(&view.file.list.rules[rule].kind) } else { None };
        // A reference may point into a file of another format, where only the same text finds a number of type `any`.
        let reads_numbers = !matches!(kind, None | Some(RuleKind::References(..)));
        let keys = |array: &ArrayRef, slot: SlotId| match view.file.list.slots[slot].column.domain.ty {
            ty if ty == Type::Any || ty.is_nested() => {
                (identity::as_keys(view, slot, array, reads_numbers), Type::String)
            }
            ty => (array.clone(), ty),
        };
        let keys: Vec<(ArrayRef, Type)> =
            read.iter().zip(slots).map(|(values, &slot)| keys(&values.array, slot)).collect();
        let columns: Vec<(&ArrayRef, Type)> = keys.iter().map(|(array, ty)| (array, *ty)).collect();
        let with_nulls = matches!(kind, Some(RuleKind::Metric { metric: Metric::RepeatedRows { .. }, .. }));
        let counted = read.iter().map(|values| if with_nulls { values.judged.clone() } else { values.present() });
        let records = encode::encode(&columns, counted.fold(None, both).as_ref(), with_nulls, &self.hasher)
            .ok_or_else(|| {
                Error::data(format!("{}: the keys of one batch of rows exceed 4 GiB", view.file.file.name))
            })?;
        let mut memory = lock(&self.memory);
        let number = memory.blocks.len() as u32;
        memory.blocks.push(Block { rule, batch, positions: columns[0].0.len() });
        memory.bytes += (records.bytes.len() + size_of_val(records.ends.as_slice()) + size_of::<Records>()) as u64;
        memory.held.entry((rule, side)).or_default().push((number, records));
        // A third of the limit is written out while another fills, and the allocator may still hold the one before.
        if memory.bytes <= self.limit / 3 {
            return Ok(());
        }
        let mut disk = lock(&self.disk);
        let held = std::mem::take(&mut memory.held);
        memory.bytes = 0;
        drop(memory);
        disk.write(&held).map_err(spill_failed)
    }

    pub(super) fn finish(self) -> FinishedStore {
        let Memory { blocks, held, .. } = self.memory.into_inner().unwrap_or_else(PoisonError::into_inner);
        FinishedStore {
            limit: self.limit,
            blocks,
            held,
            disk: self.disk.into_inner().unwrap_or_else(PoisonError::into_inner),
        }
    }
}

impl Disk {
    fn write(&mut self, held: &Held) -> io::Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(tempfile::tempfile()?)),
        };
        let mut out = BufWriter::with_capacity(1 << 18, &**file);
        for (&(rule, side), blocks) in held {
            for partition in 0..2 * SHORT_PARTITIONS {
                let start = self.length;
                for (number, records) in blocks
                    .iter()
                    .map(|(number, records)| (number, records.partition(partition)))
                    .filter(|(_, records)| !records.is_empty())
                {
                    out.write_all(&number.to_le_bytes())?;
                    out.write_all(&(records.len() as u32).to_le_bytes())?;
                    out.write_all(records)?;
                    self.length += 8 + records.len() as u64;
                }
                if self.length > start {
                    self.segments.entry((rule, side, partition)).or_default().push(start..self.length);
                }
            }
        }
        out.flush()
    }
}

/// The records of one rule, side and partition.
pub struct Partition<'a> {
    pub number: usize,
    pub size: u64,
    in_memory: Vec<(u32, &'a [u8])>,
    /// The spilled segments that have been read back.
    loaded: Vec<Bytes>,
    /// The spilled segments that are read anew on each pass.
    on_disk: Vec<(&'a Arc<File>, Range<u64>)>,
}

impl FinishedStore {
    /// One partition. What was spilled of it is read back once, if that is no larger than `budget`.
    pub fn partition(&self, rule: usize, side: Side, number: usize, budget: u64) -> io::Result<Partition<'_>> {
        let held = self.held.get(&(rule, side)).into_iter().flatten();
        let in_memory: Vec<_> = held.map(|(block, records)| (*block, records.partition(number))).collect();
        let segments = self.disk.segments.get(&(rule, side, number)).into_iter().flatten();
        let mut on_disk: Vec<_> =
            segments.filter_map(|segment| Some((self.disk.file.as_ref()?, segment.clone()))).collect();
        let spilled: u64 = on_disk.iter().map(|(_, segment)| segment.end - segment.start).sum();
        let size = spilled + in_memory.iter().map(|(_, records)| records.len() as u64).sum::<u64>();
        let mut loaded = Vec::new();
        if spilled <= budget {
            for (file, segment) in on_disk.drain(..) {
                loaded.push(Window::new(file.clone(), segment).read_all()?);
            }
        }
        Ok(Partition { number, size, in_memory, loaded, on_disk })
    }
}

impl Partition<'_> {
    /// Calls `visit` with each block's number and its records.
    #[inline]
    pub fn each(&self, mut visit: impl FnMut(u32, &[u8])) -> io::Result<()> {
        let unread =
            self.on_disk.iter().map(|(file, segment)| Window::new((*file).clone(), segment.clone()).read_all());
        for segment in self.loaded.iter().cloned().map(Ok).chain(unread) {
            let mut rest = &segment?[..];
            while !rest.is_empty() {
                let (records, after) = rest[8..].split_at(word(&rest[4..]) as usize);
                visit(word(rest), records);
                rest = after;
            }
        }
        self.in_memory.iter().for_each(|(block, records)| visit(*block, records));
        Ok(())
    }
}

/// The little-endian number at the start of `bytes`.
#[inline]
pub fn word(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
}
