import { readFileSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';
import { errorMessage } from '../text.js';

/** Debian's, Red Hat's, SUSE's, and that of Alpine and macOS. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** As PEM, all that Node and the machine trust, and the certificates in `texts`. */
export function authorityBundle(texts: string[] = []): string {
  return `${distinct([...tls.rootCertificates, ...machineAuthorities(), ...texts])}\n`;
}

/**
 * Makes each TLS client of this process trust the machine's authorities as well as Node's, unless it names its own.
 * Node 20 has no call for that, and the drivers of PostgreSQL and NATS take authorities only by making TLS compulsory.
 */
export function trustMachineAuthorities(): void {
  const { createSecureContext } = tls;
  let added: string | undefined;
  tls.createSecureContext = (options) => {
    const created = createSecureContext(options);
    if (options?.ca) return created;
    // Node's own are left out, since what is added is parsed again for each connection.
    added ??= distinct(machineAuthorities(), tls.rootCertificates);
    if (added) (created.context as { addCACert(pem: string): void }).addCACert(added);
    return created;
  };
}

function machineAuthorities(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR = '', NODE_EXTRA_CA_CERTS } = process.env;
  // From Node 22.15, this reads the keychain of macOS.
  const { getCACertificates } = tls as { getCACertificates?: (store: string) => string[] };
  return [
    ...Object.entries({ SSL_CERT_FILE, NODE_EXTRA_CA_CERTS }).map(([name, path]) =>
      path ? readNamed(name, path) : '',
    ),
    ...[...SSL_CERT_DIR.split(delimiter).flatMap(filesIn), ...SYSTEM_BUNDLES].map(readIfThere),
    ...(getCACertificates?.('system') ?? []),
  ];
}

/** The certificates in these texts, each once and none that is `known`. */
function distinct(texts: readonly string[], known: readonly string[] = []): string {
  const keyOf = (pem: string): string => pem.replace(/\s/g, '');
  const byKey = new Map(texts.flatMap((text) => text.match(CERTIFICATE) ?? []).map((pem) => [keyOf(pem), pem]));
  for (const pem of known) byKey.delete(keyOf(pem));
  return [...byKey.values()].join('\n');
}

function readNamed(variable: string, path: string): string {
  try {
    const text = readFileSync(path, 'utf8');
    if (!text.match(CERTIFICATE)) throw new Error(`${path} holds no PEM certificate`);
    return text;
  } catch (error) {
    process.emitWarning(`${variable} is ignored (${errorMessage(error)}). Point it at a file of PEM certificates.`);
    return '';
  }
}

function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function filesIn(dir: string): string[] {
  try {
    return readdirSync(dir).map((name) => join(dir, name));
  } catch {
    return [];
  }
}
