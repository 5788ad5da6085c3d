//! From the client to the scheduler.

use std::sync::Arc;

use ballista_core::serde::BallistaLogicalExtensionCodec;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::common::{Result, TableReference, plan_datafusion_err};
use datafusion::datasource::file_format::FileFormatFactory;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{Extension, LogicalPlan};
use datafusion_proto::bytes::{
    logical_plan_from_bytes_with_extension_codec, logical_plan_to_bytes_with_extension_codec,
};
use datafusion_proto::logical_plan::LogicalExtensionCodec;
use datafusion_ragged::internal::Call;
use ragged_engine::FileSet;

use super::Envelope;
use crate::distribute::DistributedCall;

/// What an envelope has for its function, if it holds a table of files.
const FILE_SET: &str = "files";

#[derive(Debug, Default)]
pub(crate) struct LogicalCodec(BallistaLogicalExtensionCodec);

impl LogicalExtensionCodec for LogicalCodec {
    fn try_encode_table_provider(
        &self,
        table: &TableReference,
        provider: Arc<dyn TableProvider>,
        buffer: &mut Vec<u8>,
    ) -> Result<()> {
        if let Some(files) = provider.downcast_ref::<FileSet>() {
            Envelope::with_options(FILE_SET, &files.options)?.write(buffer);
            return Ok(());
        }
        let distributed = provider
            .downcast_ref::<DistributedCall>()
            .map(|call| &call.0);
        let Some(call) = provider.downcast_ref::<Call>().or(distributed) else {
            return self.0.try_encode_table_provider(table, provider, buffer).map_err(|_| {
                plan_datafusion_err!("`{table}` exists only in this process; write it to files that every process can read")
            });
        };
        let mut envelope = Envelope::of(&call.invocation)?;
        for input in &call.inputs {
            envelope
                .plans
                .push(logical_plan_to_bytes_with_extension_codec(input, self)?.into());
        }
        envelope.write(buffer);
        Ok(())
    }

    fn try_decode_table_provider(
        &self,
        buffer: &[u8],
        table: &TableReference,
        schema: SchemaRef,
        ctx: &TaskContext,
    ) -> Result<Arc<dyn TableProvider>> {
        let Some(envelope) = Envelope::read(buffer)? else {
            return self.0.try_decode_table_provider(buffer, table, schema, ctx);
        };
        if envelope.function == FILE_SET {
            let options = envelope.options()?;
            return Ok(Arc::new(FileSet { options, schema }));
        }
        let inputs = envelope
            .plans
            .iter()
            .map(|plan| logical_plan_from_bytes_with_extension_codec(plan, ctx, self));
        let call = Call::try_new(
            envelope.invocation()?,
            inputs.collect::<Result<_>>()?,
            ctx.session_config().options(),
        )?;
        Ok(Arc::new(DistributedCall(call)))
    }

    fn try_encode(&self, node: &Extension, buffer: &mut Vec<u8>) -> Result<()> {
        self.0.try_encode(node, buffer)
    }

    fn try_decode(
        &self,
        buffer: &[u8],
        inputs: &[LogicalPlan],
        ctx: &TaskContext,
    ) -> Result<Extension> {
        self.0.try_decode(buffer, inputs, ctx)
    }

    fn try_encode_file_format(
        &self,
        buffer: &mut Vec<u8>,
        format: Arc<dyn FileFormatFactory>,
    ) -> Result<()> {
        self.0.try_encode_file_format(buffer, format)
    }

    fn try_decode_file_format(
        &self,
        buffer: &[u8],
        ctx: &TaskContext,
    ) -> Result<Arc<dyn FileFormatFactory>> {
        self.0.try_decode_file_format(buffer, ctx)
    }
}
