//! Connecting to the object store that a path names, such as an S3 bucket.

use std::sync::Arc;

use datafusion::common::{Result, plan_err};
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::execution::object_store::{DefaultObjectStoreRegistry, ObjectStoreRegistry};
use datafusion::logical_expr::{DdlStatement, LogicalPlan};
use datafusion::prelude::SessionContext;
use object_store::aws::AmazonS3Builder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::{ClientOptions, ObjectStore};
use url::Url;

use crate::connections::ConnectInEachProcess;

/// Connects to a store when it is first asked for, with the settings of the environment.
#[derive(Debug, Default)]
pub(crate) struct ConnectOnDemand(DefaultObjectStoreRegistry);

impl ObjectStoreRegistry for ConnectOnDemand {
    fn register_store(
        &self,
        url: &Url,
        store: Arc<dyn ObjectStore>,
    ) -> Option<Arc<dyn ObjectStore>> {
        self.0.register_store(url, store)
    }

    fn get_store(&self, url: &Url) -> Result<Arc<dyn ObjectStore>> {
        self.0.get_store(url).or_else(|_| {
            let store = connect(url, &[])?;
            self.0.register_store(url, Arc::clone(&store));
            Ok(store)
        })
    }
}

/// Connects with the `aws.*` or `gcp.*` options of a `CREATE EXTERNAL TABLE` or a `COPY`. They are taken
/// out of `plan`, since DataFusion knows only the options of formats.
pub(crate) fn apply_options(ctx: &SessionContext, plan: &mut LogicalPlan) -> Result<()> {
    let (locations, options) = match plan {
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) => {
            (&table.locations[..], &mut table.options)
        }
        LogicalPlan::Copy(copy) => (std::slice::from_ref(&copy.output_url), &mut copy.options),
        _ => return Ok(()),
    };
    let is_for_store = |name: &str| name.starts_with("aws.") || name.starts_with("gcp.");
    let settings = Vec::from_iter(options.extract_if(|name, _| is_for_store(name)));
    if !settings.is_empty() {
        for location in locations {
            let url = ListingTableUrl::parse(location)?;
            ctx.register_object_store(url.get_url(), connect(url.get_url(), &settings)?);
        }
    }
    Ok(())
}

fn connect(url: &Url, settings: &[(String, String)]) -> Result<Arc<dyn ObjectStore>> {
    let bucket = url.host_str().unwrap_or_default();
    Ok(match (url.scheme(), settings) {
        ("s3", _) => {
            let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
            for (name, value) in settings {
                builder = builder.with_config(key(name, "aws.")?.parse()?, value);
            }
            Arc::new(builder.with_http_connector(ConnectInEachProcess).build()?)
        }
        ("gs" | "gcs", _) => {
            let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket);
            for (name, value) in settings {
                builder = builder.with_config(key(name, "gcp.")?.parse()?, value);
            }
            Arc::new(builder.with_http_connector(ConnectInEachProcess).build()?)
        }
        ("http" | "https", []) => Arc::new(
            HttpBuilder::new()
                .with_url(url.origin().ascii_serialization())
                .with_client_options(ClientOptions::new().with_allow_http(true))
                .with_http_connector(ConnectInEachProcess)
                .build()?,
        ),
        (_, [(name, _), ..]) => return plan_err!("the option '{name}' is for a bucket"),
        (scheme, []) => {
            return plan_err!(
                "cannot reach {scheme}://. A remote path is s3://, gs:// or https://"
            );
        }
    })
}

/// What `object_store` calls the option that DataFusion's shell calls `name`.
fn key<'a>(name: &'a str, prefix: &str) -> Result<&'a str> {
    match name.strip_prefix(prefix) {
        Some("nosign") => Ok("skip_signature"),
        Some("application_credentials_path") => Ok("application_credentials"),
        Some(key) => Ok(key),
        None => plan_err!("the options of this bucket start with '{prefix}', got '{name}'"),
    }
}
