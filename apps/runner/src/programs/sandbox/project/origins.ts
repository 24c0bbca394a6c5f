import { type Stats, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { look } from '../../../files/stamp.js';

/** What appears during a longer command may be a person's. They write `.env` files, and programs write test keys. */
const SHORT_RUN_MS = { env: 10_000, other: 120_000 };
const REMEMBERED_RUNS = 100;
/** File times lag the clock by a tick. */
const TICK_MS = 20;

interface Recorded {
  /** What has been kept from commands. It stays so for as long as it exists. */
  covered: string[];
  /** By path, the state of each file or repository that a command made. */
  own: Record<string, string>;
  /** By target, whether a person made the link that first led there. */
  links: Record<string, boolean>;
}

/** Tells what a sandbox's commands made from what a person put there. In doubt, it is the person's, and no link is. */
export class Origins {
  private readonly recorded: Recorded = { covered: [], own: {}, links: {} };
  private saved?: string;
  private runs: { from: number; to: number }[] = [];

  constructor(
    private readonly file: string,
    /** Whether what the folder holds before any command has run is a person's. */
    private readonly startsTrusted: boolean,
    /** Whether no confined process has lived since a time. */
    private readonly isQuietSince: (time: number) => boolean,
  ) {
    if (!look(file)) return;
    this.saved = readFileSync(file, 'utf8');
    Object.assign(this.recorded, JSON.parse(this.saved));
  }

  noteRun(from: number, to: number): void {
    this.runs = [...this.runs.slice(1 - REMEMBERED_RUNS), { from, to }];
  }

  /** A command that made a key or a repository must be able to read and delete it. */
  isOwn(path: string): boolean {
    const stats = look(path, { follow: false });
    if (!stats || this.wasCovered(path)) return false;
    if (this.recorded.own[path] === stateOf(stats)) return true;
    const at = stats.isDirectory() ? stats.birthtimeMs : stats.ctimeMs;
    const limit = /\.env|\.dev\.vars/.test(basename(path)) ? SHORT_RUN_MS.env : SHORT_RUN_MS.other;
    const isOwn = this.runs.some(({ from, to }) => to - from < limit && from - TICK_MS <= at && at <= to + 1);
    if (isOwn) this.recorded.own[path] = stateOf(stats);
    return isOwn;
  }

  wasCovered(path: string): boolean {
    return this.recorded.covered.includes(path);
  }

  /** Whether a link, or a `.git` file, may bring what it leads to into the sandbox. */
  trusts(link: string, target: string): boolean {
    const isFirstSight = this.saved === undefined;
    const madeAt = look(link, { follow: false })?.ctimeMs ?? 0;
    return (this.recorded.links[target] ??= this.startsTrusted && (isFirstSight || this.isQuietSince(madeAt)));
  }

  /** Ends a look at the project. */
  save(covered: string[]): void {
    const exists = (path: string): boolean => look(path, { follow: false }) !== undefined;
    const { recorded } = this;
    recorded.covered = [...new Set([...recorded.covered.filter(exists), ...covered])];
    recorded.own = Object.fromEntries(Object.entries(recorded.own).filter(([path]) => exists(path)));
    const text = JSON.stringify(recorded);
    if (text === this.saved) return;
    writeFileSync(`${this.file}.new`, text, { flush: true });
    renameSync(`${this.file}.new`, this.file);
    this.saved = text;
  }
}

function stateOf(stats: Stats): string {
  return `${stats.ino} ${stats.isDirectory() ? stats.birthtimeMs : stats.mtimeMs}`;
}
