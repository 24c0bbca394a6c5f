import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { FileMemo, look } from '../../../files/stamp.js';
import { Git } from '../../../git/git.js';
import { Withholder } from '../../../secrets/secret-values.js';
import { INSIDE } from '../mounts.js';
import { nameFor } from '../stand-in-store.js';
import { type Entry, type Listing, configText, lastValue, listConfig, withoutCredentials } from './config-entries.js';

const MAX_BYTES = 1024 * 1024;
/** Git runs no program of the address's choosing for these. */
const PLAIN_ADDRESS = /^(?:(?:https?|ssh|git|file):\/\/[^-]|\w[\w.-]*@\w[\w.-]*:|\.{0,2}\/)/;

type Values = Entry[1][];

export interface RealConfig extends Listing {
  secrets: string[];
  /** Without credentials. */
  shown: Entry[];
}

/**
 * The copy of a repository's configuration that confined commands read and write. The real one names programs that
 * the user's own Git runs, so only harmless changes are carried over to it. The others last in the sandbox.
 */
export class ShadowConfig {
  /** Git needs a folder in which to lock and replace the file. */
  readonly dir: string;
  readonly inside: string;
  private readonly memo = new FileMemo<RealConfig>();
  private readonly git: Git;
  /** What the copy was made from, and its text when it was last looked at. */
  private base?: Entry[];
  private text?: string;
  private edits = new Map<string, Values>();

  constructor(
    private readonly gitDir: string,
    sandboxDir: string,
  ) {
    this.dir = join(sandboxDir, 'git', nameFor(gitDir));
    this.inside = join(INSIDE, 'git', basename(this.dir));
    mkdirSync(this.dir, { recursive: true });
    this.git = new Git('/', { env: { GIT_DIR: gitDir } });
    if (look(`${this.dir}.json`)) this.base = JSON.parse(readFileSync(`${this.dir}.json`, 'utf8')) as Entry[];
  }

  real(): Promise<RealConfig> {
    return this.memo.get('', async (reads) => {
      const file = join(this.gitDir, 'config');
      reads(file);
      const listing = (await listConfig(this.git, ['--file', file, '--includes'])) ?? { entries: [], files: [] };
      for (const included of listing.files) if (included !== file) reads(included);
      const withholder = new Withholder();
      return { ...listing, shown: withoutCredentials(listing.entries, withholder), secrets: withholder.secrets };
    });
  }

  /** Brings the two together. `added` goes in the copy only. Returns the keys that have newly been changed only there. */
  async sync(added: Entry[]): Promise<string[]> {
    const baseNow = async (): Promise<Entry[]> => [...(await this.real()).shown, ...added];
    const text = this.read();
    if (text !== undefined && text === this.text && same(this.base, await baseNow())) return [];

    const { base: before = [] } = this;
    const listing = this.base && text ? await listConfig(new Git('/'), ['--file', '-'], { input: text }) : undefined;
    const edits = changesBetween(before, listing?.entries ?? before);
    const { entries } = await this.real();
    const harmless = [...edits].filter(([key, values]) => isHarmless(key, values, entries));
    if (harmless.length > 0) await this.carryOver(harmless);

    const base = await baseNow();
    // What the real one has changed, by a person or just now, wins.
    for (const key of changesBetween(before, base).keys()) edits.delete(key);
    const kept = [...edits].flatMap(([key, values]) => values.map((value): Entry => [key, value]));
    this.text = configText([...base.filter(([key]) => !edits.has(key)), ...kept]);
    if (this.text !== text) this.replace(join(this.dir, 'config'), this.text);
    if (!same(this.base, base)) this.replace(`${this.dir}.json`, JSON.stringify((this.base = base)));
    const fresh = [...edits].filter(([key, values]) => !same(this.edits.get(key), values));
    this.edits = edits;
    return fresh.map(([key]) => key);
  }

  /** A command may have left anything in its place. */
  private read(): string | undefined {
    let descriptor: number | undefined;
    try {
      descriptor = openSync(join(this.dir, 'config'), constants.O_NOFOLLOW | constants.O_NONBLOCK);
      const stats = fstatSync(descriptor);
      return stats.isFile() && stats.size < MAX_BYTES ? readFileSync(descriptor, 'utf8') : undefined;
    } catch {
      return undefined;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  private replace(path: string, text: string): void {
    writeFileSync(`${this.dir}.new`, text, { flush: true });
    if (look(path, { follow: false })?.isDirectory()) rmSync(path, { recursive: true });
    renameSync(`${this.dir}.new`, path);
  }

  /** It is written in place: a new file would be one that no mount covers for the commands that are running. */
  private async carryOver(changes: [string, Values][]): Promise<void> {
    const [file, draft] = [join(this.gitDir, 'config'), `${this.dir}.draft`];
    // If Git holds the lock, the changes wait in the copy.
    const lock = await open(`${file}.lock`, 'wx').catch(() => undefined);
    if (!lock) return;
    let real: FileHandle | undefined;
    try {
      real = await open(file, constants.O_RDWR | constants.O_NOFOLLOW);
      writeFileSync(draft, await real.readFile(), { mode: 0o600 });
      const git = new Git('/');
      for (const [key, values] of changes) {
        await git.attempt(['config', '--file', draft, '--unset-all', '--', key]);
        for (const value of values) await git.run(['config', '--file', draft, '--add', '--', key, value ?? 'true']);
      }
      const bytes = readFileSync(draft);
      await real.write(bytes, 0, bytes.length, 0);
      await real.truncate(bytes.length);
    } finally {
      await Promise.all([lock.close(), real?.close()]);
      for (const path of [`${file}.lock`, draft]) rmSync(path, { force: true });
    }
  }
}

function same(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** By key, the new values. A key that went has none. */
function changesBetween(before: Entry[], after: Entry[]): Map<string, Values> {
  const byKey = (entries: Entry[]): Map<string, Values> => {
    const values = new Map<string, Values>();
    for (const [key, value] of entries) values.set(key, [...(values.get(key) ?? []), value]);
    return values;
  };
  const [old, now] = [byKey(before), byKey(after)];
  const changed = [...new Set([...old.keys(), ...now.keys()])].filter((key) => !same(old.get(key), now.get(key)));
  return new Map(changed.map((key) => [key, now.get(key) ?? []]));
}

/** None of these runs a program, or changes where the user's next push goes. */
function isHarmless(key: string, values: Values, real: Entry[]): boolean {
  const [, section, name = '', setting] = /^(\w+)\.(.+)\.(\w+)$/.exec(key) ?? [];
  const all = (test: (value: string) => boolean): boolean => values.every((value) => test(value ?? 'true'));
  if (section === 'branch')
    return (
      values.length === 0 ||
      setting === 'merge' ||
      (setting === 'remote' && all((value) => /^(?:origin|\.)$/.test(value)))
    );
  if ((section !== 'remote' && section !== 'submodule') || lastValue(real, `${section}.${name}.url`)) return false;
  if (setting === 'url') return all((value) => PLAIN_ADDRESS.test(value));
  return (
    setting === 'active' ||
    (setting === 'fetch' && all((value) => value.split(':')[1]?.startsWith(`refs/remotes/${name}/`) === true))
  );
}
