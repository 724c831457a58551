//! Finds delimiters, line ends, quotes and escapes, 64 bytes at a time.

#[derive(Clone, Copy)]
pub struct Marks<'a> {
    text: &'a [u8],
    needles: [u8; 4],
    /// Where the current block starts, and a bit for each of its marks that is still to come.
    block: usize,
    bits: u64,
}

impl<'a> Marks<'a> {
    pub fn new(text: &'a [u8], needles: [u8; 4], from: usize) -> Self {
        let mut marks = Marks { text, needles, block: from, bits: 0 };
        marks.load();
        marks
    }

    /// The position of the next mark, or the text's length.
    #[inline(always)]
    pub fn next(&mut self) -> usize {
        while self.bits == 0 {
            self.block += 64;
            if self.block >= self.text.len() {
                return self.text.len();
            }
            self.load();
        }
        let position = self.block + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        position
    }

    /// Passes over the marks before `position`.
    #[inline]
    pub fn skip_to(&mut self, position: usize) {
        match position.saturating_sub(self.block) {
            passed @ ..64 => self.bits &= u64::MAX << passed,
            _ => *self = Marks::new(self.text, self.needles, position),
        }
    }

    #[inline(always)]
    fn load(&mut self) {
        let rest = self.text.get(self.block..).unwrap_or_default();
        self.bits = match rest.first_chunk() {
            Some(block) => of_block(block, self.needles),
            None => of_bytes(rest, self.needles),
        };
    }
}

fn of_bytes(bytes: &[u8], needles: [u8; 4]) -> u64 {
    bytes.iter().enumerate().fold(0, |bits, (position, byte)| bits | u64::from(needles.contains(byte)) << position)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[expect(unsafe_code, reason = "SIMD loads take raw pointers")]
fn of_block(block: &[u8; 64], needles: [u8; 4]) -> u64 {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_or_si128, _mm_set1_epi8};
    block.as_chunks::<16>().0.iter().enumerate().fold(0, |bits, (lane, bytes)| {
        // SAFETY: every x86-64 has SSE2, and the unaligned load reads exactly the 16 bytes of `bytes`.
        let found = unsafe {
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            let [a, b, c, d] = needles.map(|needle| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(needle as i8)));
            _mm_movemask_epi8(_mm_or_si128(_mm_or_si128(a, b), _mm_or_si128(c, d)))
        };
        bits | u64::from(found as u16) << (16 * lane)
    })
}

/// Eight bytes at a time, in ordinary registers.
#[cfg(any(not(target_arch = "x86_64"), test))]
#[inline(always)]
fn of_words(block: &[u8; 64], needles: [u8; 4]) -> u64 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    block.as_chunks::<8>().0.iter().enumerate().fold(0, |bits, (lane, bytes)| {
        let found = needles.iter().fold(0, |found, needle| {
            let difference = u64::from_le_bytes(*bytes) ^ u64::from_le_bytes([*needle; 8]);
            found | !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS)
        });
        // The multiplication gathers the top bit of each byte into the top byte.
        bits | ((found >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * lane)
    })
}

#[cfg(not(target_arch = "x86_64"))]
use of_words as of_block;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_finds_the_same_marks() {
        for seed in 0..=255u8 {
            let block: [u8; 64] =
                std::array::from_fn(|at| b",\n\"a\xac\0-\x8a"[(at * at / 3 + usize::from(seed) * (at + 1) / 5) % 8]);
            let expected = of_bytes(&block, *b",\n\"-");
            assert_eq!((of_block(&block, *b",\n\"-"), of_words(&block, *b",\n\"-")), (expected, expected));
        }
    }
}
