//! Which servers to trust.
//!
//! The provider is ring, which needs only a C compiler to build and nothing of the system to run.
//! Two things that OpenSSL accepts are added: keys on the curve P-521, and a server whose own
//! certificate is among the trusted ones.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{AlgorithmIdentifier, CertificateDer, InvalidSignature, ServerName};
use rustls::pki_types::{SignatureVerificationAlgorithm, UnixTime, alg_id};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct};
use rustls::{Error, RootCertStore, SignatureScheme};
use sha2::{Digest, Sha256, Sha384, Sha512};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

static PROVIDER: LazyLock<CryptoProvider> = LazyLock::new(|| {
    const ADDED: [Algorithm; 3] = [&P521::Sha512, &P521::Sha384, &P521::Sha256];
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
    )]
    let mut provider = rustls::crypto::ring::default_provider();
    let algorithms = &mut provider.signature_verification_algorithms;
    let scheme: (_, &'static [Algorithm]) =
        (SignatureScheme::ECDSA_NISTP521_SHA512, &[&P521::Sha512]);
    algorithms.all = [algorithms.all, &ADDED].concat().leak();
    algorithms.mapping = [algorithms.mapping, &[scheme]].concat().leak();
    provider
});

/// Makes this the provider of clients that are given no [`configuration`].
pub(super) fn install_provider() {
    // This fails only if a provider is installed already, which serves as well.
    let _ = PROVIDER.clone().install_default();
}

/// Trusts the certificates in a file or folder, or else those of the system.
pub(super) fn configuration(certificates: Option<&Path>) -> Result<ClientConfig, String> {
    let trusted = match certificates {
        Some(path) => read_certificates(path)?,
        // A machine without any certificate can still use a mirror over plain HTTP.
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let verifier = Verifier {
        roots,
        trusted,
        algorithms: PROVIDER.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(Arc::new(PROVIDER.clone()));
    let builder = builder.with_safe_default_protocol_versions();
    Ok((builder.map_err(|error| error.to_string())?.dangerous())
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let found = match path.is_dir() {
        true => rustls_native_certs::load_certs_from_paths(None, Some(path)),
        false => rustls_native_certs::load_certs_from_paths(Some(path), None),
    };
    if found.certs.is_empty() {
        let cause = found.errors.first().map(|error| format!(": {error}"));
        let (path, cause) = (path.display(), cause.unwrap_or_default());
        return Err(format!(
            "`config:ssl_certs`: {path} holds no PEM certificate{cause}"
        ));
    }
    Ok(found.certs)
}

#[derive(Debug)]
struct Verifier {
    roots: RootCertStore,
    trusted: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let (parsed, all) = (
            ParsedCertificate::try_from(certificate)?,
            self.algorithms.all,
        );
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            intermediates,
            now,
            all,
        ) {
            // `openssl req -x509` marks a certificate as an authority's. This objection comes only
            // after its dates have been found right.
            Err(Error::InvalidCertificate(CertificateError::Other(other)))
                if matches!(
                    other.0.downcast_ref(),
                    Some(webpki::Error::CaUsedAsEndEntity)
                ) =>
            {
                if !self.trusted.iter().any(|it| it[..] == certificate[..]) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
            }
            outcome => outcome?,
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// ECDSA on P-521, with this digest.
#[derive(Debug)]
enum P521 {
    Sha256,
    Sha384,
    Sha512,
}

impl SignatureVerificationAlgorithm for P521 {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let digest = match self {
            Self::Sha256 => Sha256::digest(message).to_vec(),
            Self::Sha384 => Sha384::digest(message).to_vec(),
            Self::Sha512 => Sha512::digest(message).to_vec(),
        };
        // The digest is taken as a number, and the crate wants at least 33 bytes of it.
        let padded = [vec![0; 64 - digest.len()], digest].concat();
        let key = VerifyingKey::from_sec1_bytes(public_key);
        key.and_then(|key| key.verify_prehash(&padded, &Signature::from_der(signature)?))
            .map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self {
            Self::Sha256 => alg_id::ECDSA_SHA256,
            Self::Sha384 => alg_id::ECDSA_SHA384,
            Self::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}
