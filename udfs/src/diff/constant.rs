//! What the scalar forms of `list_diff` and `list_keep` make of a call.

use std::sync::Arc;

use datafusion::arrow::error::ArrowError;
use ragged_kernels::diff::{ConstantDiff, Repeats};

use crate::scalar::Values;

pub(super) fn repeats(call: &Values) -> Result<Repeats, ArrowError> {
    Ok(call.options.choice("repeats")?.unwrap_or_default())
}

/// `y`, if it is a constant.
pub(super) fn hashed(call: &Values) -> Result<Option<Arc<ConstantDiff>>, ArrowError> {
    let repeats = repeats(call)?;
    call.hashed(|x_type, y| ConstantDiff::try_new_with_repeats(x_type, y, repeats))
}
