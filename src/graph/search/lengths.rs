//! Adding up weights and durations, so that one algorithm serves those of 64 bits and decimals alike.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use arrow_schema::DataType;

use crate::graph::build::{Decimals, GREATEST, WeightType};
use crate::graph::output::Column;
use crate::parallel::lock;

/// A number that is not negative, as an unsigned integer that orders as the number does.
pub(crate) trait Length:
    Copy + Ord + Default + Send + Sync + Into<u128> + TryFrom<u128> + 'static
{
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
pub(crate) trait Lengths: Clone + Send + Sync + 'static {
    type Length: Length;

    /// The length that an edge's or a node's value stands for.
    fn of(&self, value: u64) -> Self::Length;

    /// The sum, which is at least [`Lengths::too_great`] if it overflows.
    fn add(&self, a: Self::Length, b: Self::Length) -> Self::Length;

    /// The difference, where `a` is not the smaller.
    fn subtract(&self, a: Self::Length, b: Self::Length) -> Self::Length;

    /// `time` plus the lag that `value` stands for, which may be negative, but at least 0. That is at least
    /// [`Lengths::too_great`] if it overflows.
    fn after_lag(&self, time: Self::Length, value: u64) -> Self::Length;

    /// How much later `start` is than `time` plus that lag, but at most [`Lengths::too_great`].
    fn wait(&self, start: Self::Length, time: Self::Length, value: u64) -> Self::Length;

    /// The least length that a result cannot hold. Adding one that it can hold never wraps.
    fn too_great(&self) -> Self::Length;

    /// Whether a sum is the same in whatever order it is added up.
    fn is_exact(&self) -> bool;

    fn result_type(&self) -> DataType;

    fn column(&self, lengths: Vec<Self::Length>) -> Column;
}

/// The sum, or [`Lengths::too_great`] if that is less.
#[inline(always)]
pub(super) fn sum<L: Lengths>(lengths: &L, a: L::Length, b: L::Length) -> L::Length {
    match a.max(b) < lengths.too_great() {
        true => lengths.add(a, b).min(lengths.too_great()),
        false => lengths.too_great(),
    }
}

/// For every type but decimals.
impl Lengths for WeightType {
    type Length = u64;

    #[inline(always)]
    fn of(&self, value: u64) -> u64 {
        value
    }

    #[inline(always)]
    fn add(&self, a: u64, b: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
            _ => a + b,
        }
    }

    #[inline(always)]
    fn subtract(&self, a: u64, b: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(a) - f64::from_bits(b)).to_bits(),
            _ => a - b,
        }
    }

    fn after_lag(&self, time: u64, value: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(time) + f64::from_bits(value))
                .max(0.0)
                .to_bits(),
            _ => time.saturating_add_signed(value as i64),
        }
    }

    fn wait(&self, start: u64, time: u64, value: u64) -> u64 {
        let [real_start, real_time, real_lag] = [start, time, value].map(f64::from_bits);
        match self {
            Self::Float => (real_start - (real_time + real_lag)).to_bits(),
            _ => (i128::from(start) - i128::from(time) - i128::from(value as i64)).min(1 << 63)
                as u64,
        }
    }

    #[inline(always)]
    fn too_great(&self) -> u64 {
        match self {
            Self::Float => f64::INFINITY.to_bits(),
            _ => 1 << 63,
        }
    }

    #[inline(always)]
    fn is_exact(&self) -> bool {
        *self != Self::Float
    }

    fn result_type(&self) -> DataType {
        self.data_type()
    }

    fn column(&self, lengths: Vec<u64>) -> Column {
        Column::Weights(lengths, *self)
    }
}

impl Lengths for Arc<Decimals> {
    type Length = u128;

    fn of(&self, value: u64) -> u128 {
        self.get(value) as u128
    }

    fn add(&self, a: u128, b: u128) -> u128 {
        a.saturating_add(b)
    }

    fn subtract(&self, a: u128, b: u128) -> u128 {
        a - b
    }

    fn after_lag(&self, time: u128, value: u64) -> u128 {
        time.saturating_add_signed(self.get(value))
    }

    fn wait(&self, start: u128, time: u128, value: u64) -> u128 {
        let wait = (start as i128 - time as i128).saturating_sub(self.get(value));
        (wait as u128).min(self.too_great())
    }

    fn too_great(&self) -> u128 {
        GREATEST + 1
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn result_type(&self) -> DataType {
        WeightType::Decimal(self.scale).data_type()
    }

    fn column(&self, lengths: Vec<u128>) -> Column {
        Column::Decimals(lengths.into_iter().map(|digits| digits as i128).collect())
    }
}
