//! Only a process that has the cluster's key is served, on any port.

use std::fs;
use std::path::Path;

use arrow_flight::Empty;
use arrow_flight::flight_service_client::FlightServiceClient;
use ballista_core::serde::protobuf::GetJobStatusParams;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::processes::{Cluster, binary, free_ports, outcome};

fn keygen(folder: &Path, name: &str) -> Vec<u8> {
    outcome(binary(folder).args(["keygen", "--key", name])).unwrap();
    fs::read(folder.join(name)).unwrap()
}

/// Whether the process on `port` answers a harmless request, as a scheduler or as an executor.
async fn is_served(port: u16, tls: Option<ClientTlsConfig>) -> bool {
    let scheme = if tls.is_some() { "https" } else { "http" };
    let mut endpoint = Endpoint::from_shared(format!("{scheme}://127.0.0.1:{port}")).unwrap();
    if let Some(tls) = tls {
        endpoint = endpoint.tls_config(tls).unwrap();
    }
    let channel = endpoint.connect_lazy();
    let job = GetJobStatusParams::default();
    let status = SchedulerGrpcClient::new(channel.clone())
        .get_job_status(job)
        .await;
    let actions = FlightServiceClient::new(channel)
        .list_actions(Empty {})
        .await;
    status.is_ok() || actions.is_ok()
}

#[tokio::test(flavor = "multi_thread")]
async fn every_port_asks_for_the_key() {
    let cluster = Cluster::start().await;
    let (ours, other) = (
        fs::read(cluster.key()).unwrap(),
        keygen(cluster.folder.path(), "other"),
    );
    // Anyone who connects is shown the certificate, and so could trust it.
    let trusting = ClientTlsConfig::new()
        .domain_name("ragged-cluster")
        .ca_certificate(Certificate::from_pem(&ours));
    let holding = |key: &[u8]| Some(trusting.clone().identity(Identity::from_pem(key, key)));
    for port in cluster.port..cluster.port + 3 {
        assert!(is_served(port, holding(&ours)).await, "{port}");
        for stranger in [None, Some(trusting.clone()), holding(&other)] {
            assert!(!is_served(port, stranger).await, "{port}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_key_is_refused_with_advice() {
    let cluster = Cluster::start().await;
    let folder = cluster.folder.path();
    keygen(folder, "other");
    keygen(folder, "damaged");
    fs::write(folder.join("damaged"), "no key").unwrap();
    let mut cases = vec![
        ("other", "Copy its own key"),
        ("damaged", "is not a cluster's key"),
    ];
    #[cfg(unix)]
    {
        fs::copy(cluster.key(), folder.join("open")).unwrap();
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o644);
        fs::set_permissions(folder.join("open"), mode).unwrap();
        cases.push(("open", "chmod 600"));
    }
    let query = |key| outcome(cluster.shell().args(["--key", key, "-c", "SELECT 1"]));
    for (key, advice) in cases {
        let mut executor = binary(folder);
        executor
            .args([
                "executor",
                "--key",
                key,
                "--port",
                &free_ports().to_string(),
            ])
            .args(["--scheduler-port", &cluster.port.to_string()]);
        for error in [query(key), outcome(&mut executor)].map(Result::unwrap_err) {
            assert!(error.contains(advice), "{error}");
        }
    }
    let error = query("missing").unwrap_err();
    assert!(
        error.contains("Copy it there from the scheduler's machine"),
        "{error}"
    );
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn the_key_and_the_executors_files_are_private() {
    use std::os::unix::fs::MetadataExt;

    let cluster = Cluster::start().await;
    let folder = cluster.folder.path();
    let usual = outcome(binary(folder).arg("keygen")).unwrap();
    assert!(usual.starts_with(folder.to_str().unwrap()), "{usual}");
    let again = outcome(binary(folder).arg("keygen")).unwrap_err();
    assert!(again.contains("exists"), "{again}");

    let entries = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut private =
        Vec::from_iter(entries.filter(|path| path.to_str().unwrap().contains("ragged-executor-")));
    assert_eq!(private.len(), 2);
    private.extend([cluster.key(), usual.trim().into()]);
    for path in private {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
    }
}
