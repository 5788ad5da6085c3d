//! Decimal weights, quantities and durations, which are exact.

use arrow_array::Decimal128Array;
use arrow_buffer::i256;

use crate::error::Result;
use crate::monitor::Reservation;

/// The digits after the point in a product of quantities, whose own scales would add up without end.
pub(crate) const QUANTITY_SCALE: i8 = 18;

/// The greatest digits that a Decimal128 holds.
pub(crate) const GREATEST: u128 = 10_u128.pow(38) - 1;

/// The digits of every decimal that a call has read. An edge or a node has room only for a place here.
#[derive(Debug, Default)]
pub(crate) struct Decimals {
    digits: Vec<i128>,
    pub(crate) scale: i8,
    pub(super) reservation: Reservation,
}

impl Decimals {
    pub(crate) fn new(reservation: &Reservation) -> Self {
        Self {
            digits: Vec::new(),
            scale: 0,
            reservation: reservation.new_empty(),
        }
    }

    /// Adds `values`, which have no NULL, and returns their places.
    pub(crate) fn push(&mut self, values: &Decimal128Array) -> Result<Vec<u64>> {
        let (first, digits) = (self.digits.len() as u64, values.values());
        self.reservation.reserve(&mut self.digits, digits.len())?;
        self.digits.extend(digits);
        self.scale = values.scale();
        Ok((first..self.digits.len() as u64).collect())
    }

    pub(crate) fn get(&self, place: u64) -> i128 {
        self.digits[place as usize]
    }

    /// What orders edges by their `value`, which is a place here if there are any decimals.
    pub(crate) fn rank(&self, value: u64) -> i128 {
        self.digits
            .get(value as usize)
            .copied()
            .unwrap_or(value.into())
    }

    /// `total` plus `quantity` times the decimal at `place`, unless that overflows. The first two and
    /// the result are of [`QUANTITY_SCALE`], to which the product is rounded, half away from zero.
    pub(crate) fn add_product(&self, total: i128, quantity: i128, place: u64) -> Option<i128> {
        let exact = i256::from_i128(quantity) * i256::from_i128(self.get(place));
        let power = i256::from_i128(10_i128.checked_pow(self.scale.unsigned_abs().into())?);
        let product = match self.scale {
            ..=0 => exact.checked_mul(power)?,
            _ => (exact + exact.signum() * (power >> 1)) / power,
        };
        let total = product.checked_add(i256::from_i128(total))?.to_i128()?;
        (total.unsigned_abs() <= GREATEST).then_some(total)
    }
}
