"""Every resource and function of the official pulumi-tls SDK: a CA and a certificate from it."""

import pulumi
import pulumi_tls as tls

provider = tls.Provider("direct", proxy=tls.ProviderProxyArgs(from_env=False))

ca_key = tls.PrivateKey(
    "ca-key", algorithm="ED25519", opts=pulumi.ResourceOptions(provider=provider)
)
ca = tls.SelfSignedCert(
    "ca",
    private_key_pem=ca_key.private_key_pem,
    subject=tls.SelfSignedCertSubjectArgs(common_name="Example CA", street_addresses=["1 Main St"]),
    is_ca_certificate=True,
    validity_period_hours=240,
    allowed_uses=["cert_signing"],
)

key = tls.PrivateKey("key", algorithm="ECDSA", ecdsa_curve="P256")
request = tls.CertRequest(
    "request",
    private_key_pem=key.private_key_pem,
    subject=tls.CertRequestSubjectArgs(common_name="example.test"),
    dns_names=["example.test"],
)
signed = tls.LocallySignedCert(
    "signed",
    cert_request_pem=request.cert_request_pem,
    ca_private_key_pem=ca_key.private_key_pem,
    ca_cert_pem=ca.cert_pem,
    validity_period_hours=24,
    allowed_uses=["server_auth"],
)

parsed = tls.get_certificate_output(content=signed.cert_pem).certificates[0]
public = tls.get_public_key_output(private_key_pem=key.private_key_pem)

pulumi.export("issuer", parsed.issuer)
pulumi.export("subject", parsed.subject)
pulumi.export("requested", request.subject.apply(lambda subject: subject and subject.common_name))
pulumi.export(
    "fingerprints", [key.public_key_fingerprint_sha256, public.public_key_fingerprint_sha256]
)
