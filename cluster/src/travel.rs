//! Whether a plan can be sent to the cluster.

use datafusion::common::{Result, plan_datafusion_err, plan_err};
use datafusion::logical_expr::LogicalPlan;
use datafusion_proto::bytes::logical_plan_to_bytes_with_extension_codec;

use crate::codec::LogicalCodec;
use crate::session::MESSAGE_BYTES;

/// Ballista would find out only once the query runs, and say only that a codec is missing.
pub(crate) fn check_travels(plan: &LogicalPlan) -> Result<()> {
    if let LogicalPlan::Copy(copy) = plan
        && let format @ ("PACKED" | "LINES" | "SVG" | "DOT") =
            copy.file_type.get_ext().to_uppercase().as_str()
    {
        return plan_err!(
            "COPY ... STORED AS {format} cannot run on a cluster; copy to Parquet, and convert that with `ragged`"
        );
    }
    let encoded = logical_plan_to_bytes_with_extension_codec(plan, &LogicalCodec::default())
        .map_err(|error| {
            plan_datafusion_err!(
                "this query cannot run on a cluster: {}",
                error.find_root().message()
            )
        })?;
    if encoded.len() > MESSAGE_BYTES as usize {
        return plan_err!(
            "this query cannot run on a cluster: with its constant lists it takes {} bytes, past the \
             limit of {MESSAGE_BYTES}. FROM list_diff(x, y) takes a `y` of any size",
            encoded.len()
        );
    }
    Ok(())
}
