//! Giving a forked process HTTP connections of its own.
//!
//! A Python session may outlive a fork. The connections that its parent left open are driven by threads
//! that the child does not have, so a request on one would wait until it timed out.

use std::sync::{Mutex, PoisonError};
use std::{mem, process};

use async_trait::async_trait;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use object_store::{ClientOptions, Result};

#[derive(Debug)]
pub(crate) struct ConnectInEachProcess;

impl HttpConnector for ConnectInEachProcess {
    fn connect(&self, options: &ClientOptions) -> Result<HttpClient> {
        Ok(HttpClient::new(Connections {
            current: Mutex::new(of_this_process(options)?),
            options: options.clone(),
        }))
    }
}

fn of_this_process(options: &ClientOptions) -> Result<(u32, HttpClient)> {
    Ok((process::id(), ReqwestConnector::default().connect(options)?))
}

#[derive(Debug)]
struct Connections {
    /// A client, and the process that made it.
    current: Mutex<(u32, HttpClient)>,
    options: ClientOptions,
}

impl Connections {
    fn client(&self) -> Result<HttpClient> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if current.0 != process::id() {
            // Dropping the parent's would wake its tasks, under a lock that no thread here will release.
            mem::forget(mem::replace(&mut *current, of_this_process(&self.options)?));
        }
        Ok(current.1.clone())
    }
}

#[async_trait]
impl HttpService for Connections {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let client = self.client();
        let client = client.map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
        client.execute(request).await
    }
}
