//! The file that admits a process to a cluster.
//!
//! It holds one self-signed certificate and its private key. Every process presents that certificate,
//! as a server and as a client, and trusts no other. So both ends of each TLS connection prove that
//! they have the file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use datafusion::common::{DataFusionError, Result, config_datafusion_err, config_err};
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

/// The name in the certificate. It stands for every host, so that a key outlives a change of address.
const NAME: &str = "ragged-cluster";

const VARIABLE: &str = "RAGGED_CLUSTER_KEY";

const HANDSHAKE: Duration = Duration::from_secs(20);

/// Where a cluster's key is.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct KeyFile {
    /// The cluster's key [default: $RAGGED_CLUSTER_KEY, or ragged/cluster.key in your configuration folder]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

impl KeyFile {
    pub(crate) fn at(path: &Path) -> Self {
        let key = Some(path.to_owned());
        Self { key }
    }

    /// The flag, or else the variable, or else the usual place.
    pub fn path(&self) -> Result<PathBuf> {
        (self.key.clone())
            .or_else(|| std::env::var_os(VARIABLE).map(PathBuf::from))
            .or_else(|| Some(dirs::config_dir()?.join("ragged/cluster.key")))
            .ok_or_else(|| {
                config_datafusion_err!("name the cluster's key with --key or {VARIABLE}")
            })
    }

    /// Makes a key that only this user can read, and says whether it did. One that exists is kept.
    pub fn create(&self) -> Result<bool> {
        let path = std::path::absolute(self.path()?)?;
        if path.exists() {
            return Ok(false);
        }
        let made = rcgen::generate_simple_self_signed([NAME.to_owned()])
            .map_err(|error| DataFusionError::External(Box::new(error)))?;
        let write = || {
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            // A temporary file is private from the start, and appears under the key's name only whole.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            write!(
                file,
                "{}{}",
                made.cert.pem(),
                made.signing_key.serialize_pem()
            )?;
            file.as_file().sync_all()?;
            file.persist_noclobber(&path).map_err(io::Error::from)
        };
        match write() {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            Err(error) => config_err!("cannot write the key '{}': {error}", path.display()),
        }
    }

    fn read(&self) -> Result<(Identity, Certificate)> {
        let path = self.path()?;
        let name = path.display();
        let pem = fs::read(&path).map_err(|error| {
            config_datafusion_err!(
                "cannot read the cluster's key '{name}': {error}. Copy it there from the scheduler's \
                 machine, or name its place with --key or {VARIABLE}"
            )
        })?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&path.metadata()?) & 0o007 != 0 {
            return config_err!("any user can get at the cluster's key. Run: chmod 600 '{name}'");
        }
        Ok((Identity::from_pem(&pem, &pem), Certificate::from_pem(&pem)))
    }

    pub(crate) fn server_tls(&self) -> Result<ServerTlsConfig> {
        let (identity, trusted) = self.read()?;
        let tls = ServerTlsConfig::new().timeout(HANDSHAKE);
        Ok(tls.identity(identity).client_ca_root(trusted))
    }

    pub(crate) fn client_tls(&self) -> Result<ClientTlsConfig> {
        let (identity, trusted) = self.read()?;
        let tls = ClientTlsConfig::new().timeout(HANDSHAKE).domain_name(NAME);
        Ok(tls.identity(identity).ca_certificate(trusted))
    }

    /// The error for a file that TLS cannot use.
    pub(crate) fn damaged(&self) -> DataFusionError {
        config_datafusion_err!(
            "'{}' is not a cluster's key. `ragged-cluster keygen` makes one",
            self.path().unwrap_or_default().display()
        )
    }
}
