//! Saving an address to a file.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use robust_ntd_data::limits;
use ureq::http::{Response, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Body, Proxy, ProxyProtocol};

use crate::error::{Error, Result, bad_input, refusal};

const DEFAULT_TIMEOUT_SECONDS: f64 = 20.0;
/// The pause before each further try at one address.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// How far a download is.
pub enum Download {
    /// From this address.
    Started(String),
    /// The bytes so far, and in all if the server tells.
    Received(u64, Option<u64>),
    /// Whether the dataset is now in place.
    Ended(bool),
}

/// How long a server may stay silent: `NTD_TIMEOUT` seconds.
fn timeout() -> Result<Duration> {
    let text = std::env::var("NTD_TIMEOUT").unwrap_or_default();
    match if text.is_empty() { Ok(DEFAULT_TIMEOUT_SECONDS) } else { text.trim().parse() } {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(bad_input!("NTD_TIMEOUT is `{text}`, but must be a number of seconds, up to a day")),
    }
}

/// Why one try failed.
enum Failure {
    /// Another may succeed.
    Passing(Error),
    Lasting(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Lasting(error)
    }
}

/// Saves `url` at `path`. A broken connection, or a server that is busy or silent, gets further tries.
pub fn save(url: &str, path: &Path, progress: &dyn Fn(Download)) -> Result<()> {
    let mut pauses = PAUSES.into_iter();
    loop {
        progress(Download::Started(url.to_owned()));
        match (request(url).and_then(|response| receive(response, path, progress)), pauses.next()) {
            (Ok(()), _) => return Ok(()),
            (Err(Failure::Passing(_)), Some(pause)) => std::thread::sleep(pause),
            (Err(Failure::Passing(error) | Failure::Lasting(error)), _) => return Err(error),
        }
    }
}

fn request(url: &str) -> Result<Response<Body>, Failure> {
    let timeout = Some(timeout()?);
    let call = |roots: RootCerts| {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange; the data is public and has a checksum")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider).build())
            .proxy(url.parse().ok().and_then(|uri| proxy(&uri)))
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout);
        config.build().new_agent().get(url).call()
    };
    let own = if url.starts_with("http:") { None } else { own_certificates()? };
    let outcome = match call(own.unwrap_or(RootCerts::PlatformVerifier)) {
        // A bare container has no certificates, and the file may hold only a proxy's. Mozilla's are built in.
        Err(error) if is_tls(&error) => call(RootCerts::WebPki).map_err(|_| error),
        outcome => outcome,
    };
    outcome.map_err(|error| {
        let failed = |remedy: &str| bad_input!("the download failed ({error}){remedy}");
        match error {
            _ if is_tls(&error) => Failure::Lasting(failed(", so name your network's certificate with SSL_CERT_FILE")),
            ureq::Error::StatusCode(408 | 429 | 500..) => Failure::Passing(failed("")),
            ureq::Error::Io(_) | ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed => {
                Failure::Passing(failed(""))
            }
            _ => Failure::Lasting(failed("")),
        }
    })
}

fn is_tls(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Io(error) => error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()),
        error => matches!(error, ureq::Error::Rustls(_)),
    }
}

/// Those in `SSL_CERT_FILE`, which the system's verifier follows on Linux alone.
fn own_certificates() -> Result<Option<RootCerts>> {
    let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else { return Ok(None) };
    let unusable = |cause: String| refusal(path.as_ref(), format!("{cause}, so correct or unset SSL_CERT_FILE"));
    let text = std::fs::read(&path).map_err(|error| unusable(error.to_string()))?;
    let certificates =
        Vec::from_iter(ureq::tls::parse_pem(&text).map_while(Result::ok).filter_map(|item| match item {
            PemItem::Certificate(certificate) => Some(certificate),
            _ => None,
        }));
    if certificates.is_empty() {
        Err(unusable("it holds no PEM certificate".into()))
    } else {
        Ok(Some(certificates.into()))
    }
}

/// The first HTTP proxy that the environment names for `uri`. ureq would let `ALL_PROXY` win, even if it is for SOCKS,
/// which this build cannot speak.
fn proxy(uri: &Uri) -> Option<Proxy> {
    let own = if uri.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" };
    let names = [own, "ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"].into_iter();
    let values = names.flat_map(|name| [name.to_lowercase(), name.to_owned()]).flat_map(std::env::var);
    let is_exempt = Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(uri));
    let mut proxies = values.flat_map(|value| Proxy::new(&value));
    proxies.find(|proxy| !is_exempt && matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https))
}

fn receive(response: Response<Body>, path: &Path, progress: &dyn Fn(Download)) -> Result<(), Failure> {
    let total = response.body().content_length();
    let mut body = response.into_body().into_reader();
    let mut file = std::fs::File::create(path).map_err(Error::io(path))?;
    let (mut buffer, mut done) = (vec![0; 1 << 16], 0);
    loop {
        if total.unwrap_or(done) > limits::DOWNLOAD_BYTES {
            let cause = format!("the download is past the limit of {} bytes", limits::DOWNLOAD_BYTES);
            return Err(Error::Input(cause).into());
        }
        progress(Download::Received(done, total));
        let broke = |error| bad_input!("the download is truncated after {done} bytes ({error})");
        match body.read(&mut buffer).map_err(broke).map_err(Failure::Passing)? {
            0 => return Ok(file.sync_data().map_err(Error::io(path))?),
            length => {
                file.write_all(&buffer[..length]).map_err(Error::io(path))?;
                done += length as u64;
            }
        }
    }
}
