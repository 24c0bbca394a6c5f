import { errorMessage } from '@farhand/protocol';
import { Logger } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import type { SnapshotSettings } from '../config/snapshot-settings.js';
import { gitPartOf } from '../edits/undo/undo-log.js';
import { writeWhole } from '../files/write-whole.js';
import type { Project } from '../projects/project.js';
import { MB } from '../snapshots/source-index.js';
import type { Change } from './mirror/changes.js';
import { type LookOptions, Mirror } from './mirror/mirror.js';
import { Checkouts } from './other-checkouts.js';
import { TrackedCommand, addChanges, areStrangers, holdAll, isYoung, keyOf } from './tracked-command.js';

/** A large project's mirror takes tens of megabytes, and loads again in a moment. */
const IDLE_MS = 15 * 60_000;

/** One project's mirror, and the commands to which the changes that it finds are put down. */
export class ProjectWatch {
  readonly commands = new Map<string, TrackedCommand>();
  /** Git objects that went, by whoever's hand, and are still held. An open session's undo may need them. */
  vanished: Change[] = [];
  private readonly folder: string;
  private readonly turn = new Mutex();
  private loaded?: Mirror;
  /** Commands that have begun, or are about to. */
  private readonly expected = new Set<string>();
  private readonly freeWrites = new Set<Promise<void>>();
  private lookedAt = 0;
  private idle?: NodeJS.Timeout;

  constructor(
    public project: Project,
    private readonly settings: SnapshotSettings,
    private readonly closing: AbortSignal,
  ) {
    this.folder = join(project.stateDir, 'mirror');
  }

  get mirror(): Mirror | undefined {
    return this.loaded;
  }

  get isBusy(): boolean {
    return this.turn.isLocked();
  }

  get hasCommands(): boolean {
    return this.expected.size > 0;
  }

  /** What a session's commands, or one that is still running, may have kept. */
  get roomBytes(): number {
    return (this.settings.max_store_mb + this.settings.max_ignored_mb) * MB;
  }

  /** Picks up a command from before a restart. */
  resume(jobId: string): void {
    try {
      this.commands.set(jobId, TrackedCommand.parse(JSON.parse(readFileSync(this.fileOf(jobId), 'utf8'))));
      this.expected.add(jobId);
    } catch {
      // It had not begun.
    }
  }

  /** Runs work that has the mirror to itself. */
  use<Result>(work: (mirror: Mirror) => Promise<Result>): Promise<Result> {
    return this.turn.runExclusive(async () => {
      this.closing.throwIfAborted();
      clearTimeout(this.idle);
      this.idle = setTimeout(() => !this.hasCommands && !this.isBusy && (this.loaded = undefined), IDLE_MS).unref();
      return work(this.loaded?.exists ? this.loaded : await this.load());
    });
  }

  /** Inside `use`. Puts what has changed down to the commands that are running. */
  async look(mirror: Mirror, options: LookOptions = {}): Promise<void> {
    const changes = await this.changesIn(mirror, options);
    const vanished = changes.filter((change) => gitPartOf(change) === 'object' && change.before && !change.after);
    holdAll(vanished, mirror.contents);
    this.vanished = this.vanished.concat(vanished);
    if (changes.length > 0 && this.commands.size > 0) await this.attribute(changes, mirror);
    if (!options.only && !options.namesOnly) this.lookedAt = Date.now();
    await this.save(mirror);
  }

  async begin(command: Omit<TrackedCommand, 'beganAt' | 'changes' | 'rivals'>): Promise<TrackedCommand> {
    const begun: TrackedCommand = { ...command, beganAt: 0, changes: [], rivals: [] };
    this.expected.add(begun.jobId);
    await Promise.allSettled(this.freeWrites);
    await this.use(async (mirror) => {
      await this.look(mirror);
      if (!this.expected.has(begun.jobId)) return;
      this.commands.set(begun.jobId, Object.assign(begun, { beganAt: Date.now() }));
      this.store(begun);
    });
    return begun;
  }

  /** Inside `use`. Takes a command's changes, still held, and takes them from the others of its session. */
  take(command: TrackedCommand): { own: Change[]; doubles: Change[] } {
    const own = command.changes;
    const keys = new Set(this.commands.size > 1 ? own.map(keyOf) : []);
    const doubles = [...this.commands.values()].flatMap((other) => {
      if (other === command || areStrangers(other, command) || keys.size === 0) return [];
      const taken = other.changes.filter((change) => keys.has(keyOf(change)));
      other.changes = other.changes.filter((change) => !keys.has(keyOf(change)));
      this.store(other);
      return taken;
    });
    command.changes = [];
    return { own, doubles };
  }

  /** From here on, no change is put down to it. Its file stays until `store` is called. */
  stop(jobId: string): void {
    this.commands.delete(jobId);
    this.expected.delete(jobId);
  }

  /** A command goes on even if this fails, as it must on a full disk, and only a restart would lose its changes. */
  store(command: TrackedCommand): void {
    const file = this.fileOf(command.jobId);
    try {
      if (this.commands.has(command.jobId)) writeWhole(file, JSON.stringify(command));
      else rmSync(file, { force: true });
    } catch (error) {
      this.warn(error);
    }
  }

  /** Runs one of the runner's own writes, so that no command is taken to have made it. The paths are absolute. */
  async aside(paths: string[], commit: () => Promise<void>): Promise<void> {
    if (!this.hasCommands) {
      const write = commit();
      this.freeWrites.add(write);
      return write.finally(() => this.freeWrites.delete(write));
    }
    let write: Promise<void> | undefined;
    await this.use(async (mirror) => {
      const only = paths.flatMap((path) => mirror.pathOf(path) ?? []);
      await this.look(mirror, { only });
      await Promise.allSettled([(write = commit())]);
      await this.changesIn(mirror, { only });
      this.lookedAt = Date.now();
      await this.save(mirror);
    }).catch((error: unknown) => this.warn(error));
    return write ?? commit();
  }

  idleAgain(): Promise<void> {
    return this.turn.waitForUnlock();
  }

  private async changesIn(mirror: Mirror, options: LookOptions): Promise<Change[]> {
    try {
      return await mirror.look(options);
    } catch (error) {
      // The tree is half updated, and the stored one is not.
      this.loaded = undefined;
      throw error;
    }
  }

  /** A young command is likelier to have made a change than a server that has been up for an hour. */
  private async attribute(seen: Change[], mirror: Mirror): Promise<void> {
    const all = [...this.commands.values()];
    const young = all.filter((command) => isYoung(command, this.lookedAt));
    const suspects = young.length > 0 ? young : all;
    const fleeting = all.flatMap(({ fleeting }) => fleeting.map((path) => `${relative(this.project.root, path)}/`));
    const checkouts = await Checkouts.of(this.project.root, mirror);
    const changes = checkouts.sift(seen.filter(({ path }) => !fleeting.some((gone) => `${path}/`.startsWith(gone))));
    for (const command of suspects) {
      const isShared = suspects.some((other) => areStrangers(other, command));
      const given = changes.map((change) => {
        const isDoubtful = gitPartOf(change) !== 'object' && (isShared || checkouts.isContested(change, command));
        return { ...change, at: this.lookedAt, uncertain: change.uncertain ?? (isDoubtful || undefined) };
      });
      addChanges(command, given, mirror.contents, this.roomBytes);
      this.store(command);
    }
  }

  private async save(mirror: Mirror): Promise<void> {
    await mirror.save().catch((error: unknown) => this.warn(error));
  }

  private async load(): Promise<Mirror> {
    const mirror = new Mirror(this.project, this.folder, this.settings, this.closing);
    await mkdir(join(this.folder, 'commands'), { recursive: true, mode: 0o700 });
    await mirror.load();
    for (const name of readdirSync(join(this.folder, 'commands')))
      if (!this.commands.has(name.replace(/\.json$/, ''))) rmSync(resolve(this.folder, 'commands', name));
    for (const { changes, beganAt } of this.commands.values()) {
      holdAll(changes, mirror.contents);
      this.lookedAt = Math.max(this.lookedAt, beganAt, changes.at(-1)?.at ?? 0);
    }
    holdAll(this.vanished, mirror.contents);
    return (this.loaded = mirror);
  }

  private fileOf(jobId: string): string {
    return join(this.folder, 'commands', `${jobId}.json`);
  }

  private warn(error: unknown): void {
    if (!this.closing.aborted) new Logger('Undo').warn(`Could not follow ${this.project.id}: ${errorMessage(error)}`);
  }
}
