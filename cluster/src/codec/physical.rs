//! From the scheduler to the executors.

use std::sync::Arc;

use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::{Result, internal_err};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::bytes::{
    physical_plan_from_bytes_with_extension_codec, physical_plan_to_bytes_with_extension_codec,
};
use datafusion_proto::physical_plan::from_proto::parse_physical_expr;
use datafusion_proto::physical_plan::to_proto::serialize_physical_expr;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_ragged::internal::{Demand, Operator, TableExec};

use super::Envelope;
use crate::diff::{BUCKET, PROBE, Renumber, X_KEYS, Y_KEYS};
use crate::graph::{SHARE, SUMMARIZE};
use crate::step::{Recipe, StepExec, StepKind};

static STEPS: [&StepKind; 6] = [&PROBE, &X_KEYS, &Y_KEYS, &BUCKET, &SUMMARIZE, &SHARE];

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
            let mut envelope = Envelope::of(&table.invocation)?;
            envelope.limit = table.demand.limit.map(|limit| limit as u64);
            envelope.filter = table
                .demand
                .filter
                .as_ref()
                .map(|filter| serialize_physical_expr(filter, self))
                .transpose()?;
            (envelope, &table.demand.columns[..])
        } else if let Some(StepExec { recipe, .. }) = node.downcast_ref() {
            let mut envelope = Envelope::of(&recipe.invocation)?;
            if let Some(hidden) = recipe.hidden.clone() {
                envelope
                    .plans
                    .push(physical_plan_to_bytes_with_extension_codec(hidden, self)?.into());
            }
            (envelope, &recipe.columns[..])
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
        let (invocation, columns) = (
            envelope.invocation()?,
            Vec::from_iter(envelope.columns.iter().map(|c| *c as usize)),
        );
        if let Some(kind) = STEPS.iter().find(|kind| kind.name == envelope.node) {
            let decode =
                |plan: &Vec<u8>| physical_plan_from_bytes_with_extension_codec(plan, ctx, self);
            let hidden = envelope.plans.first().map(decode).transpose()?;
            return kind.plan(
                Recipe {
                    invocation,
                    columns,
                    hidden,
                },
                inputs.to_vec(),
            );
        }
        let operator: Arc<dyn Operator> = match (envelope.node.as_str(), inputs) {
            (Renumber::NAME, [probed]) => {
                Arc::new(Renumber::try_new(&invocation, &probed.schema())?)
            }
            _ => invocation.bind(&Vec::from_iter(inputs.iter().map(|input| input.schema())))?,
        };
        if operator.name() != envelope.node {
            return internal_err!("an unknown plan node arrived: {}", envelope.node);
        }
        let schema = operator.schema().project(&columns)?;
        let filter = envelope
            .filter
            .map(|filter| parse_physical_expr(&filter, ctx, &schema, self))
            .transpose()?;
        let demand = Demand {
            columns,
            limit: envelope.limit.map(|limit| limit as usize),
            filter,
        };
        Ok(Arc::new(TableExec::try_new(
            invocation,
            operator,
            inputs.to_vec(),
            demand,
        )?))
    }
}
