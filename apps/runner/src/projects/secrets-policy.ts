import { caseless } from '@farhand/protocol';
import ignore, { type Ignore } from 'ignore';
import { relative } from 'node:path';
import { isWithin } from '../files/is-within.js';

const REMEMBERED_VERDICTS = 200_000;

// Gitignore syntax. These name files that hold credentials, and not source that merely deals with them.
const SECRET_PATTERNS = [
  '.env',
  '.env.*',
  '.env-*',
  '.env~',
  '*.env',
  '.envrc',
  '.dev.vars',
  ...['example', 'sample', 'template', 'dist'].flatMap((word) => [`!.env*${word}`, `!${word}.env`, `!*.${word}.env`]),
  '!.env.d.ts',
  ...['pem', 'key', 'p12', 'pfx', 'p8', 'ppk', 'jks', 'keystore', 'kdbx', 'tfstate', 'tfstate.backup'].map(
    (type) => `*.${type}`,
  ),
  ...['rsa', 'dsa', 'ecdsa', 'ed25519', 'ecdsa_sk', 'ed25519_sk'].map((type) => `id_${type}`),
  '.ssh',
  '.gnupg',
  '**/.aws/credentials',
  '**/.docker/config.json',
  '**/.kube/config',
  '.git-credentials',
  '.htpasswd',
  '.netrc',
  '.npmrc',
  '.pgpass',
  '.pypirc',
];

/**
 * The one judge of which files in a project are secret, for every tool that reads, lists, compares or writes.
 * Patterns match at any depth of the absolute path, so registering a folder above or below changes no verdict.
 */
export class SecretsPolicy {
  /** The root is itself a secret place, such as `~/.ssh`. Only the runner's owner may make that a project. */
  readonly rootIsSecret: boolean;
  private readonly patterns: string[];
  private rules: Ignore;
  private verdicts = 0;
  private readonly prefix: string;
  private readonly ownPaths: string[];

  constructor(root: string, { hide, allow }: { hide: string[]; allow: string[] }, privatePaths: readonly string[]) {
    this.patterns = [...SECRET_PATTERNS, ...hide.map(atAnyDepth), ...allow.map((pattern) => `!${atAnyDepth(pattern)}`)];
    this.rules = compile(this.patterns);
    const prefix = root === '/' ? '' : caseless(`${root.slice(1)}/`);
    this.rootIsSecret = prefix !== '' && this.rules.ignores(prefix);
    this.prefix = this.rootIsSecret ? '' : prefix;
    this.ownPaths = privatePaths.filter((path) => isWithin(root, path)).map((path) => caseless(relative(root, path)));
  }

  /** Takes a project-relative path with `/` separators. What lies under a hidden folder is hidden. */
  hides(path: string): boolean {
    if (path === '' || path === '.') return false;
    // The matcher remembers every path that it is asked about.
    if (++this.verdicts % REMEMBERED_VERDICTS === 0) this.rules = compile(this.patterns);
    return this.isFarhands(path) || this.rules.ignores(this.prefix + caseless(path));
  }

  /** Whether a path is among Farhand's own files and folders. */
  isFarhands(path: string): boolean {
    return this.ownPaths.some((own) => `${caseless(path)}/`.startsWith(`${own}/`));
  }
}

function compile(patterns: string[]): Ignore {
  return ignore({ ignorecase: true, allowRelativePaths: true }).add(patterns);
}

/** A final slash goes too: callers do not say which paths are folders. */
function atAnyDepth(pattern: string): string {
  return `**/${pattern.normalize().replace(/^(\.?\/|\*\*\/)+|\/$/g, '')}`;
}
