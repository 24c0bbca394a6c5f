import { type KeyObject, createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { Withholder, isLoopback } from './secret-values.js';
import { withoutSecrets } from './settings-text.js';

const NOTICE = '# A stand-in by Farhand: secret values are replaced, and it cannot be written.\n';
const PEM_BLOCK = /-----BEGIN ([A-Z\d ]+)-----\n([^]*?)-----END \1-----/g;

type Rewrite = (text: string, withholder: Withholder) => string | undefined;

export interface StandIn {
  /** Nothing for a file that is of no known kind, and so must be withheld whole. */
  text?: string;
  /** The values to mask. */
  secrets: string[];
  /** Whether the real file holds nothing that the stand-in lacks. */
  isHarmless: boolean;
}

const KINDS: [RegExp, Rewrite][] = [
  [/\.(?:pem|key)$|\/id_\w+$/i, keyFile],
  [/\/\.netrc$/i, netrc],
  [/\/\.pgpass$/i, pgpass],
  [/\/\.git-credentials$/i, (text, withholder) => withholder.credentialsIn(text)],
  [/\/(?:\.env(?:[.-][^/]*|rc)?|[^/]*\.env|\.dev\.vars|\.npmrc|\.pypirc|\.aws\/credentials)~?$/i, settingsFile],
];

/** What a confined command finds in place of a secret file. `path` is absolute. */
export function standInFor(path: string, content: string): StandIn {
  return rewritten(content, KINDS.find(([pattern]) => pattern.test(path))?.[1]);
}

/** The same for a package manager's settings, whatever the file is called. */
export function settingsStandIn(path: string, content: string): StandIn {
  const rewrite = KINDS.find(([pattern]) => pattern.test(path))?.[1];
  return rewritten(content, rewrite ?? (path.endsWith('.xml') ? xmlFile : settingsFile));
}

function rewritten(content: string, rewrite?: Rewrite): StandIn {
  const withholder = new Withholder();
  const clean = content.replace(/\r\n?/g, '\n');
  const text = clean.includes('\0') ? undefined : rewrite?.(clean, withholder);
  const significant = (some = ''): string => some.replace(NOTICE, '').replace(/\s+/g, '');
  const isHarmless = text !== undefined && significant(text) === significant(clean);
  return { text, secrets: withholder.secrets, isHarmless };
}

function settingsFile(text: string, withholder: Withholder): string {
  return NOTICE + withoutSecrets(text, withholder);
}

function xmlFile(text: string, withholder: Withholder): string {
  return text
    .replace(/<!--[^]*?-->/g, '')
    .replace(
      /<([\w.-]+)>(<!\[CDATA\[[^]*?\]\]>|[^<]+)(?=<\/)/g,
      (_, name: string, value: string) => `<${name}>${withholder.setting(name, value.trim())}`,
    );
}

function netrc(text: string, withholder: Withholder): string {
  const entries = text.replace(/^\s*#.*/gm, '').split(/(?=\b(?:machine|default)\s)/);
  const hide = (_: string, key: string, value: string): string => `${key} ${withholder.setting(key, value)}`;
  return entries
    .map((entry) =>
      isLoopback(/^machine\s+(\S+)/.exec(entry)?.[1] ?? '')
        ? entry
        : entry.replace(/\b(login|password|account)\s+("[^"]*"|\S+)/g, hide),
    )
    .join('');
}

function pgpass(text: string, withholder: Withholder): string {
  return text.replace(/^.+/gm, (line) => {
    const [, start, host = '', password = ''] = /^(([^#:][^:]*):(?:(?:\\.|[^:\\])*:){3})(.*)$/.exec(line) ?? [];
    if (start === undefined) return '';
    return isLoopback(host) ? line : start + withholder.replace(password);
  });
}

/** Certificates and public keys stay. A private key gives way to a new one of its type, which opens nothing. */
function keyFile(text: string, withholder: Withholder): string | undefined {
  if (/^\S+\s*$/.test(text)) return `${withholder.replace(text.trim())}\n`;
  const blocks = [...text.matchAll(PEM_BLOCK)].map(([block, label = '', body = '']) => {
    if (/CERTIFICATE|PUBLIC KEY|PARAMETERS|CRL/.test(label)) return block;
    // The first line is mostly a header, which other keys share.
    for (const line of body.split('\n').slice(1)) withholder.replace(line);
    return throwawayLike(block)?.export({ type: 'pkcs8', format: 'pem' }).toString();
  });
  return blocks.length > 0 && !blocks.includes(undefined) ? `${blocks.join('\n')}\n` : undefined;
}

const throwaways = new Map<string, KeyObject>();

function throwawayLike(pem: string): KeyObject | undefined {
  try {
    const { asymmetricKeyType: type, asymmetricKeyDetails: { namedCurve = '' } = {} } = createPrivateKey(pem);
    const kind = `${type ?? ''} ${namedCurve}`;
    // Each type takes the option that concerns it, which the overloads cannot express.
    const options = { modulusLength: 2048, namedCurve };
    const key = throwaways.get(kind) ?? generateKeyPairSync(type as 'rsa', options).privateKey;
    throwaways.set(kind, key);
    return key;
  } catch {
    // It is encrypted, or in a format of OpenSSH's.
    return undefined;
  }
}
