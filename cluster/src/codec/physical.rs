//! From the scheduler to the executors.

use std::sync::Arc;

use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::{Result, internal_err};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::bytes::{
    physical_plan_from_bytes_with_extension_codec, physical_plan_to_bytes_with_extension_codec,
};
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_ragged::internal::{GraphOperator, Operator, ReadPacked, TableExec};

use super::Envelope;
use crate::diff::{ProbeExec, Renumber};

#[derive(Debug, Default)]
pub(crate) struct PhysicalCodec(BallistaPhysicalExtensionCodec);

impl PhysicalExtensionCodec for PhysicalCodec {
    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        buffer: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let (mut envelope, columns) = if let Some(table) = node.downcast_ref::<TableExec>() {
            let limit = table.limit.map(|limit| limit as u64);
            (
                Envelope {
                    limit,
                    ..Envelope::of(table.operator.invocation())
                },
                table.operator.columns(),
            )
        } else if let Some(probe) = node.downcast_ref::<ProbeExec>() {
            let plans = vec![
                physical_plan_to_bytes_with_extension_codec(Arc::clone(&probe.x), self)?.into(),
            ];
            (
                Envelope {
                    plans,
                    ..Envelope::default()
                },
                &probe.columns[..],
            )
        } else {
            return self.0.try_encode(node, buffer, converter);
        };
        envelope.node = node.name().to_owned();
        envelope.columns = columns.iter().map(|column| *column as u64).collect();
        envelope.write(buffer);
        Ok(())
    }

    fn try_decode(
        &self,
        buffer: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        ctx: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let Some(envelope) = Envelope::read(buffer)? else {
            return self.0.try_decode(buffer, inputs, ctx, converter);
        };
        let (call, columns) = (
            envelope.invocation(),
            envelope.columns.iter().map(|c| *c as usize).collect(),
        );
        let operator: Arc<dyn Operator> =
            match (envelope.node.as_str(), &envelope.plans[..], inputs) {
                (ProbeExec::NAME, [x], [tickets, y]) => {
                    let x = physical_plan_from_bytes_with_extension_codec(x, ctx, self)?;
                    return Ok(Arc::new(ProbeExec::try_new(
                        x,
                        Arc::clone(tickets),
                        Arc::clone(y),
                        columns,
                    )?));
                }
                (Renumber::NAME, [], [probed]) => {
                    Arc::new(Renumber::try_new(call, &probed.schema(), columns)?)
                }
                ("GraphExec", [], _) => Arc::new(GraphOperator::try_new(call, inputs, columns)?),
                ("ReadPackedExec", [], []) => Arc::new(ReadPacked::try_new(&call, columns)?),
                (other, ..) => return internal_err!("an unknown plan node arrived: {other}"),
            };
        Ok(Arc::new(TableExec::new(
            operator,
            inputs.to_vec(),
            envelope.limit.map(|limit| limit as usize),
        )))
    }
}
