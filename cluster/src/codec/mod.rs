//! Sending the table functions between processes. Whatever is not ours goes to Ballista's codecs.

mod logical;
mod physical;

use std::collections::BTreeMap;

use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use datafusion_proto::protobuf;
use datafusion_ragged::internal::{Invocation, Options};
use prost::Message;

pub(crate) use logical::LogicalCodec;
pub(crate) use physical::PhysicalCodec;

/// Starts our encodings. No protobuf message starts with a zero byte, so none of Ballista's does.
const MARK: &[u8] = b"\0ragged 3";

/// A call of a table function, or one node of its plan.
#[derive(Clone, PartialEq, Message)]
struct Envelope {
    #[prost(string, tag = "1")]
    function: String,
    #[prost(btree_map = "string, message", tag = "2")]
    options: BTreeMap<String, protobuf::ScalarValue>,
    /// Plans that are not the node's children, and so would not be sent otherwise.
    #[prost(bytes = "vec", repeated, tag = "3")]
    plans: Vec<Vec<u8>>,
    /// The name of the plan node.
    #[prost(string, tag = "4")]
    node: String,
    #[prost(uint64, repeated, tag = "5")]
    columns: Vec<u64>,
    #[prost(uint64, optional, tag = "6")]
    limit: Option<u64>,
    #[prost(message, optional, tag = "7")]
    filter: Option<protobuf::PhysicalExprNode>,
}

impl Envelope {
    fn of(invocation: &Invocation) -> Result<Self> {
        Self::with_options(invocation.name(), &invocation.options)
    }

    fn with_options(function: &str, options: &Options) -> Result<Self> {
        let options = (options.0.iter()).map(|(name, value)| Ok((name.clone(), value.try_into()?)));
        Ok(Self {
            function: function.to_owned(),
            options: options.collect::<Result<_>>()?,
            ..Self::default()
        })
    }

    fn options(&self) -> Result<Options> {
        let options = self.options.iter();
        let options =
            options.map(|(name, value)| Ok((name.clone(), ScalarValue::try_from(value)?)));
        options.collect::<Result<_>>().map(Options)
    }

    fn invocation(&self) -> Result<Invocation> {
        let function =
            ragged_engine::table_functions().find(|function| function.help.name == self.function);
        Ok(Invocation {
            function: function.ok_or_else(|| {
                internal_datafusion_err!("an unknown function arrived: {}", self.function)
            })?,
            options: self.options()?,
        })
    }

    fn write(&self, buffer: &mut Vec<u8>) {
        buffer.extend(MARK);
        buffer.extend(self.encode_to_vec());
    }

    /// `None` if `buffer` is someone else's.
    fn read(buffer: &[u8]) -> Result<Option<Self>> {
        let envelope = buffer.strip_prefix(MARK).map(Self::decode).transpose();
        envelope.map_err(|error| internal_datafusion_err!("a damaged plan arrived: {error}"))
    }
}
