//! Adding up weights and durations, so that one algorithm serves those of 64 bits and decimals alike.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use arrow_schema::DataType;

use super::decimals::{Decimals, GREATEST};
use super::rows::Column;
use super::weights::WeightType;
use crate::parallel::lock;

/// A number that is not negative, as an unsigned integer that orders as the number does.
pub(super) trait Length: Copy + Ord + Default + Send + Sync + Into<u128> {
    /// More than any sum of two lengths.
    const MAX: Self;

    /// A place for one, which threads share.
    type Shared: Default + Sync;

    fn load(place: &Self::Shared) -> Self;

    fn store(self, place: &Self::Shared);

    /// Stores this, unless `place` holds a greater one.
    fn raise(self, place: &Self::Shared);
}

impl Length for u64 {
    const MAX: Self = Self::MAX;
    type Shared = AtomicU64;

    #[inline(always)]
    fn load(place: &AtomicU64) -> Self {
        place.load(Relaxed)
    }

    #[inline(always)]
    fn store(self, place: &AtomicU64) {
        place.store(self, Relaxed);
    }

    #[inline(always)]
    fn raise(self, place: &AtomicU64) {
        // Most calls change nothing, and a load costs far less than an exchange.
        if place.load(Relaxed) < self {
            place.fetch_max(self, Relaxed);
        }
    }
}

impl Length for u128 {
    const MAX: Self = Self::MAX;
    type Shared = Mutex<u128>;

    fn load(place: &Mutex<u128>) -> Self {
        *lock(place)
    }

    fn store(self, place: &Mutex<u128>) {
        *lock(place) = self;
    }

    fn raise(self, place: &Mutex<u128>) {
        let mut greatest = lock(place);
        *greatest = self.max(*greatest);
    }
}

/// The arithmetic of one kind of length.
pub(super) trait Lengths: Copy + Sync {
    type Length: Length;

    /// The length that an edge's or a node's value stands for.
    fn of(self, value: u64) -> Self::Length;

    /// The sum, which is at least [`Lengths::too_great`] if it overflows.
    fn add(self, a: Self::Length, b: Self::Length) -> Self::Length;

    /// The difference, where `a` is not the smaller.
    fn subtract(self, a: Self::Length, b: Self::Length) -> Self::Length;

    /// The least length that a result cannot hold. Adding one that it can hold never wraps.
    fn too_great(self) -> Self::Length;

    fn result_type(self) -> DataType;

    fn column(self, lengths: Vec<Self::Length>) -> Column;
}

/// For every type but decimals.
impl Lengths for WeightType {
    type Length = u64;

    #[inline(always)]
    fn of(self, value: u64) -> u64 {
        value
    }

    #[inline(always)]
    fn add(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
            _ => a + b,
        }
    }

    #[inline(always)]
    fn subtract(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(a) - f64::from_bits(b)).to_bits(),
            _ => a - b,
        }
    }

    #[inline(always)]
    fn too_great(self) -> u64 {
        match self {
            Self::Float => f64::INFINITY.to_bits(),
            _ => 1 << 63,
        }
    }

    fn result_type(self) -> DataType {
        self.data_type()
    }

    fn column(self, lengths: Vec<u64>) -> Column {
        Column::Weights(lengths, self)
    }
}

impl Lengths for &Decimals {
    type Length = u128;

    fn of(self, value: u64) -> u128 {
        self.get(value) as u128
    }

    fn add(self, a: u128, b: u128) -> u128 {
        a.saturating_add(b)
    }

    fn subtract(self, a: u128, b: u128) -> u128 {
        a - b
    }

    fn too_great(self) -> u128 {
        GREATEST + 1
    }

    fn result_type(self) -> DataType {
        WeightType::Decimal(self.scale).data_type()
    }

    fn column(self, lengths: Vec<u128>) -> Column {
        Column::Decimals(lengths.into_iter().map(|digits| digits as i128).collect())
    }
}
