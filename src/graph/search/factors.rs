//! Multiplying quantities, so that one algorithm serves integers, floats and decimals alike.

use std::sync::Arc;

use crate::graph::build::{Decimals, QUANTITY_SCALE, WeightType};
use crate::graph::output::Column;

/// The arithmetic of one kind of quantity.
pub(crate) trait Factors: Clone + Send + 'static {
    /// Its default is zero.
    type Total: Copy + Default + Send;
    const ONE: Self::Total;
    const TYPE: WeightType;

    /// `total` plus `quantity` times the factor that an edge's `value` stands for, unless that overflows.
    fn add_product(
        &self,
        total: Self::Total,
        quantity: Self::Total,
        value: u64,
    ) -> Option<Self::Total>;

    fn column(totals: Vec<Self::Total>) -> Column;
}

#[derive(Clone)]
pub(crate) struct Integers;

impl Factors for Integers {
    type Total = i64;
    const ONE: i64 = 1;
    const TYPE: WeightType = WeightType::Integer;

    fn add_product(&self, total: i64, quantity: i64, value: u64) -> Option<i64> {
        quantity.checked_mul(value as i64)?.checked_add(total)
    }

    fn column(totals: Vec<i64>) -> Column {
        Column::Weights(
            totals.into_iter().map(i64::cast_unsigned).collect(),
            Self::TYPE,
        )
    }
}

#[derive(Clone)]
pub(crate) struct Floats;

impl Factors for Floats {
    type Total = f64;
    const ONE: f64 = 1.0;
    const TYPE: WeightType = WeightType::Float;

    fn add_product(&self, total: f64, quantity: f64, value: u64) -> Option<f64> {
        Some(total + quantity * f64::from_bits(value)).filter(|total| total.is_finite())
    }

    fn column(totals: Vec<f64>) -> Column {
        Column::Weights(totals.into_iter().map(f64::to_bits).collect(), Self::TYPE)
    }
}

impl Factors for Arc<Decimals> {
    type Total = i128;
    const ONE: i128 = 10_i128.pow(QUANTITY_SCALE as u32);
    const TYPE: WeightType = WeightType::Decimal(QUANTITY_SCALE);

    fn add_product(&self, total: i128, quantity: i128, value: u64) -> Option<i128> {
        Decimals::add_product(self, total, quantity, value)
    }

    fn column(totals: Vec<i128>) -> Column {
        Column::Decimals(totals)
    }
}
