name: quickstart
runtime: yaml
description: A self-signed certificate for a random host name, from three unmodified Terraform providers.

resources:
  host:
    type: random:Pet
    properties:
      length: 2

  key:
    type: tls:PrivateKey
    properties:
      algorithm: ECDSA
      ecdsaCurve: P256

  certificate:
    type: tls:SelfSignedCert
    properties:
      privateKeyPem: ${key.privateKeyPem}
      subjects:
        - commonName: ${host.id}.example.test
      dnsNames:
        - ${host.id}.example.test
      validityPeriodHours: 24
      allowedUses: [digital_signature, server_auth]

  file:
    type: local:File
    properties:
      filename: certificate.pem
      content: ${certificate.certPem}
      filePermission: "0644"

outputs:
  hostName: ${host.id}.example.test
  certificateFile: ${file.filename}
  expires: ${certificate.validityEndTime}
  # The provider marks this as sensitive, so Pulumi encrypts it and prints [secret].
  privateKey: ${key.privateKeyPem}
