//! The bytes of a Parquet file, as its decoder asks for them.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};

use crate::data::storage::blob::{Blob, Seeker};

/// Reads pages as they are needed, rather than mapping the file, which would count as resident memory.
pub struct Ranges {
    blob: Arc<dyn Blob>,
    fetched: Vec<(u64, Bytes)>,
}

impl Ranges {
    pub fn new(blob: &Arc<dyn Blob>) -> Self {
        Ranges { blob: blob.clone(), fetched: Vec::new() }
    }

    /// Fetches column chunks whole if they are small beside the cost of a read for each page.
    pub fn prefetch<'a>(&mut self, chunks: impl Iterator<Item = &'a ColumnChunkMetaData>) -> Result<(), ParquetError> {
        let mut spans: Vec<Range<u64>> = Vec::new();
        for (start, length) in chunks.map(ColumnChunkMetaData::byte_range) {
            let end = start.saturating_add(length).min(self.blob.size());
            match spans.last_mut() {
                Some(last) if (last.end..last.end + (1 << 20)).contains(&start) => last.end = end,
                _ => spans.push(start.min(end)..end),
            }
        }
        if spans.iter().map(|span| span.end - span.start).sum::<u64>()
            <= if self.blob.is_remote() { 64 << 20 } else { 1 << 20 }
        {
            self.fetched = spans
                .into_iter()
                .map(|span| Ok((span.start, self.blob.read_range(span)?)))
                .collect::<std::io::Result<_>>()?;
        }
        Ok(())
    }

    fn fetched_from(&self, start: u64) -> Option<Bytes> {
        self.fetched
            .iter()
            .find(|(at, bytes)| (*at..at + bytes.len() as u64).contains(&start))
            .map(|(at, bytes)| bytes.slice((start - at) as usize..))
    }
}

impl Length for Ranges {
    fn len(&self) -> u64 {
        self.blob.size()
    }
}

impl ChunkReader for Ranges {
    type T = Box<dyn Read>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(match self.fetched_from(start) {
            Some(bytes) => Box::new(bytes.reader()),
            None => Box::new(Seeker::at(self.blob.clone(), start)),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let end = start
            .checked_add(length as u64)
            .filter(|end| *end <= self.len())
            .ok_or_else(|| ParquetError::EOF("a page lies beyond the end of the file".into()))?;
        match self.fetched_from(start).filter(|bytes| bytes.len() >= length) {
            Some(bytes) => Ok(bytes.slice(..length)),
            None => Ok(self.blob.read_range(start..end)?),
        }
    }
}
