//! Looks at sixteen bytes at a time. Names, words and the gaps between tags are mostly shorter than that, so
//! their ends are found without a call or a branch for each byte.

use std::ops::Range;

use wide::u8x16;

pub const WIDTH: usize = 16;

/// Sixteen bytes. Each test gives a mask with a bit for every byte, the first byte lowest.
#[derive(Clone, Copy)]
pub struct Lanes(u8x16);

impl Lanes {
    #[inline(always)]
    pub fn of(chunk: &[u8; WIDTH]) -> Self {
        Self(u8x16::from_array(*chunk))
    }

    /// The bytes from `at` on, and zeros past the end.
    #[inline(always)]
    pub fn at(bytes: &[u8], at: usize) -> Self {
        let rest = bytes.get(at..).unwrap_or_default();
        Self::of(&rest.first_chunk().copied().unwrap_or_else(|| padded(rest).to_le_bytes()))
    }

    #[inline(always)]
    pub fn any_of<const N: usize>(self, bytes: [u8; N]) -> u32 {
        let mut found = u8x16::splat(0);
        for byte in bytes {
            found |= self.0.simd_eq(u8x16::splat(byte));
        }
        found.to_bitmask()
    }

    #[inline(always)]
    pub fn within(self, low: u8, high: u8) -> u32 {
        let offset = self.0 - u8x16::splat(low);
        offset.min(u8x16::splat(high - low)).simd_eq(offset).to_bitmask()
    }

    /// Spaces and control characters.
    #[inline(always)]
    pub fn blank(self) -> u32 {
        self.within(0, b' ')
    }
}

/// Up to sixteen bytes as a little-endian number, by loads that may overlap.
#[inline(always)]
pub const fn padded(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from_le_bytes(*first) as u128 | (u64::from_le_bytes(*last) as u128) << (8 * (length - 8))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u32::from_le_bytes(*first) as u64 | (u32::from_le_bytes(*last) as u64) << (8 * (length - 4))) as u128
    } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
        (first as u32
            | (bytes[length / 2] as u32) << (8 * (length / 2))
            | (last as u32) << (8 * (length - 1))) as u128
    } else {
        0
    }
}

/// The offset of the first byte from `at` on that `test` marks, or else the length of `bytes`.
#[inline(always)]
pub fn find(bytes: &[u8], mut at: usize, test: impl Fn(Lanes) -> u32) -> usize {
    let mut rest = bytes.get(at..).unwrap_or_default();
    while let Some((chunk, after)) = rest.split_first_chunk() {
        let found = test(Lanes::of(chunk)) as u16;
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        (at, rest) = (at + WIDTH, after);
    }
    let found = test(Lanes::of(&padded(rest).to_le_bytes())) | 1 << rest.len();
    bytes.len() - rest.len() + found.trailing_zeros() as usize
}

/// The masks that `tests` gives for the first 64 bytes of `range`.
#[inline(always)]
pub fn masks<const N: usize>(
    bytes: &[u8],
    range: Range<usize>,
    tests: impl Fn(Lanes) -> [u32; N],
) -> [u64; N] {
    let length = range.len().min(64);
    let mut masks = [0; N];
    let mut offset = 0;
    while offset < length {
        for (mask, found) in masks.iter_mut().zip(tests(Lanes::at(bytes, range.start + offset))) {
            *mask |= u64::from(found) << offset & u64::MAX >> (64 - length);
        }
        offset += WIDTH;
    }
    masks
}

/// The ranges from each bit of `firsts` up to and including the matching bit of `lasts`.
#[inline(always)]
pub fn runs(mut firsts: u64, mut lasts: u64) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let run =
            (firsts != 0).then(|| firsts.trailing_zeros() as usize..lasts.trailing_zeros() as usize + 1);
        firsts &= firsts.wrapping_sub(1);
        lasts &= lasts.wrapping_sub(1);
        run
    })
}
