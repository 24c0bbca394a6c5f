import { closeSync, mkdirSync, readlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../../../files/is-within.js';
import type { Layout, Mount } from '../mounts.js';
import { findBeneath, isFolder, makeMountPoint, openBeneath } from './descriptors.js';
import { type Holder, hold, run } from './helpers.js';
import { STAND_INS, UNREADABLE } from './messages.js';
import { fstabLine, mountTable } from './mount-table.js';
import { type Namespaces, USER_NAMESPACE } from './namespaces.js';

/** Each takes two descriptors, of which a process may have as few as 1,024. */
const MOUNTS_AT_ONCE = 200;
const PIVOT = 'cd "$0" && "$1" . . && "$2" --lazy --no-mtab --no-canonicalize . && cd / && shift 2 && exec "$@"';
/** Binds the user namespace that a command makes to a file, so that no process need hold it. */
const KEEP_USER = `"$@" -c 'echo $$; kill -STOP $$' | { read -r pid || exit; trap 'kill -KILL $pid' EXIT
"$0" --no-mtab --no-canonicalize --bind /proc/$pid/ns/user ${USER_NAMESPACE}; }`;
const [UID, GID] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0];

let emptyFolders = 0;

/** A mount namespace that has a layout. Making one is slow and entering it is not, so programs share it. */
export class View {
  /** The mounts as they were made. */
  private table = '';
  /** A path that was missing may exist the next time. */
  private isPartial = false;
  /** Where the sandbox's own folders are mounted, in which further mount points may be made. */
  private readonly ownFolders: Map<string, string>;

  private constructor(
    private readonly namespaces: Namespaces,
    readonly holder: Holder,
    readonly layout: Layout,
  ) {
    this.ownFolders = new Map([['/dev', join(namespaces.dir, 'dev')]]);
  }

  static async create(namespaces: Namespaces, layout: Layout): Promise<View> {
    const { tools, init } = namespaces;
    const mounts: Mount[] = [];
    for (const mount of layout.mounts) {
      const { kind, path, source = path } = mount;
      mounts.push(kind === 'cache' ? { ...mount, source: await namespaces.overlay(source, path) } : mount);
    }
    const prefix = [...namespaces.enter(init, '--mount', '--net', '--ipc'), tools.unshare, '--mount'];
    const view = new View(namespaces, await hold(prefix, tools.sh), { ...layout, mounts });
    try {
      await view.build();
    } catch (error) {
      view.holder.release();
      throw error;
    }
    return view;
  }

  /** The machine's path to the view's root. */
  get root(): string {
    return `/proc/${this.holder.pid}/root`;
  }

  /**
   * The words that start a program here, but for the folder that it starts in. It runs in a further user namespace,
   * which has no power over the mounts. Programs share that one, so `lsof` finds an earlier command's server.
   */
  get entrance(): string[] {
    const inner = [this.namespaces.tools.nsenter, `--user=${USER_NAMESPACE}`, '--preserve-credentials'];
    return [...this.namespaces.enterAll(this.holder), ...inner];
  }

  /** Linux lifts a mount when the machine replaces the file under it, as editors and Git do to save one. */
  get isIntact(): boolean {
    try {
      return !this.isPartial && this.table === mountTable(this.holder.pid);
    } catch {
      return false;
    }
  }

  /** As `/proc/PID/ns/mnt` has it for a process in this view. */
  get identity(): string {
    return readlinkSync(`/proc/${this.holder.pid}/ns/mnt`);
  }

  private async build(): Promise<void> {
    const { pins } = this.layout;
    const mounts = await this.withOverlay();
    const { tools, dir } = this.namespaces;
    // Linux will not rename a mount point, even one that is covered. Covered, it lets files move in and out.
    const rounds = [pins.map((path): Mount => ({ kind: 'protected', path }))];
    // A mount's place can be opened only once the mount around it is there.
    for (const mount of mounts) {
      const depth = mounts.filter((other) => other !== mount && isWithin(other.path, mount.path)).length;
      (rounds[depth] ??= []).push(mount);
    }
    for (const round of rounds) {
      for (let at = 0; at < round.length; at += MOUNTS_AT_ONCE) await this.bind(round.slice(at, at + MOUNTS_AT_ONCE));
    }
    const pivot = [tools.sh, '-c', PIVOT, join(dir, 'root'), tools.pivot_root, tools.umount];
    const maker = tools.bwrap
      ? [tools.bwrap, ...`--unshare-user --uid ${UID} --gid ${GID} --dev-bind / /`.split(' ')]
      : [tools.unshare, `--map-user=${UID}`, `--map-group=${GID}`];
    const keepUser = [tools.sh, '-c', KEEP_USER, tools.mount, ...maker, tools.sh];
    await run([...this.namespaces.enterAll(this.holder), ...pivot, ...keepUser]);
    this.table = mountTable(this.holder.pid);
  }

  /** Where no overlay can be had, the folder stays read-only. */
  private async withOverlay(): Promise<Mount[]> {
    const { mounts, overlay } = this.layout;
    if (!overlay) return mounts;
    const { path, changes } = overlay;
    const source = join(changes, 'merged');
    mkdirSync(source, { recursive: true });
    if (!(await this.namespaces.mountOverlay(this.holder, changes, path, source))) return mounts;
    return [...mounts.filter((mount) => mount.path !== path), { kind: 'writable', path, source }];
  }

  private async bind(mounts: Mount[]): Promise<void> {
    const descriptors: number[] = [];
    const lines: string[] = [];
    const keep = (descriptor: number): string => `/proc/self/fd/${2 + descriptors.push(descriptor)}`;
    try {
      for (const mount of mounts) {
        if (mount.kind === 'link') {
          this.makePlace(mount.path, { link: mount.source ?? '' });
          continue;
        }
        const source = this.openSource(mount);
        const from = source === undefined ? undefined : keep(source);
        const target = source === undefined ? undefined : this.openTarget(mount, isFolder(source));
        if (from === undefined || target === undefined) this.isPartial = true;
        else lines.push(fstabLine(from, keep(target), 'rbind'));
      }
      await this.namespaces.mount(this.holder, lines, descriptors);
    } finally {
      for (const descriptor of descriptors) closeSync(descriptor);
    }
  }

  /** What is read-only comes from the read-only copy of the machine, whose flags a mount inherits. */
  private openSource({ kind, path, source = path }: Mount): number | undefined {
    const { dir } = this.namespaces;
    const readOnly = `${this.root}${dir}/machine`;
    switch (kind) {
      case 'private':
        this.ownFolders.set(path, source);
        return openBeneath(this.root, source);
      case 'cache':
      case 'writable':
        return findBeneath(this.root, source);
      case 'readable':
      case 'protected':
        return findBeneath(readOnly, source);
      case 'stand-in':
        return openBeneath(readOnly, source);
      default: {
        const real = findBeneath(readOnly, path);
        if (real === undefined) return undefined;
        const isFile = !isFolder(real);
        closeSync(real);
        if (isFile) return openBeneath(readOnly, join(dirname(dir), STAND_INS, UNREADABLE));
        const empty = join(dir, `empty-${++emptyFolders}`);
        mkdirSync(empty);
        this.ownFolders.set(path, empty);
        return openBeneath(readOnly, empty);
      }
    }
  }

  private openTarget({ path, kind }: Mount, asFolder: boolean): number | undefined {
    if (kind !== 'protected') this.makePlace(path, asFolder ? 'folder' : 'file');
    return findBeneath(`${this.root}${this.namespaces.dir}/root`, path);
  }

  /** Among the machine's own files, the place must be there already. */
  private makePlace(path: string, shape: Parameters<typeof makeMountPoint>[2]): void {
    const around = this.layout.mounts.findLast((other) => other.path !== path && isWithin(other.path, path))?.path;
    const outer = around ?? (isWithin('/dev', path) ? '/dev' : '/');
    const own = this.ownFolders.get(outer);
    if (own) makeMountPoint(own, relative(outer, path), shape);
  }
}
