import { authorityBundle } from '@farhand/protocol';
import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { smallText } from '../../../secrets/known-secrets.js';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;
/** Each tool takes its authorities from the file that one of these names. */
const BUNDLE_VARIABLES = `NODE_EXTRA_CA_CERTS SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT CARGO_HTTP_CAINFO
  GIT_SSL_CAINFO CONDA_SSL_VERIFY`.split(/\s+/);

export interface Certificate {
  key: string;
  cert: string;
  /** Its authority, which only confined commands are told to trust. That one's key is not kept. */
  authority: string;
}

/** A certificate with which the keeper answers as these hosts. */
export async function certificateFor(hosts: string[]): Promise<Certificate> {
  const x509 = await import('@peculiar/x509');
  const pair = (): Promise<webcrypto.CryptoKeyPair> =>
    webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const [signer, server] = await Promise.all([pair(), pair()]);
  const issuer = 'CN=Farhand sandbox';
  const common = {
    issuer,
    signingKey: signer.privateKey,
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 390 * DAY_MS),
  };
  const authority = await x509.X509CertificateGenerator.create({
    ...common,
    subject: issuer,
    publicKey: signer.publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  const cert = await x509.X509CertificateGenerator.create({
    ...common,
    subject: 'CN=Package registry',
    publicKey: server.publicKey,
    extensions: [
      new x509.SubjectAlternativeNameExtension(
        hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const),
      ),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      await x509.AuthorityKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  const key = KeyObject.from(server.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { key, cert: cert.toString('pem'), authority: authority.toString('pem') };
}

/** The authorities that the machine trusts, with those in the files that its settings name. */
export async function trustedAuthorities(named: string[]): Promise<string> {
  const texts = await Promise.all(named.map(smallText));
  return authorityBundle(texts.map((text) => text ?? ''));
}

/** npm heeds no other variable once it has a `cafile`. */
export function trustVariables(bundle: string, { hasCaFile }: { hasCaFile: boolean }): Record<string, string> {
  return Object.fromEntries(
    [...BUNDLE_VARIABLES, ...(hasCaFile ? ['npm_config_cafile'] : [])].map((name) => [name, bundle]),
  );
}
