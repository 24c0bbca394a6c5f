import { closeSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Tools } from '../../../config/confinement.js';
import { isWithin } from '../../../files/is-within.js';
import { findBeneath, openBeneath } from './descriptors.js';
import { type Holder, hold, run } from './helpers.js';
import { type MountEntry, entriesOf, fstabLine, mountIdOf, mountTable } from './mount-table.js';

const BY_UNSHARE = '--user --map-root-user --net --ipc --mount --pid --fork';
const BY_BWRAP = '--unshare-user --uid 0 --gid 0 --unshare-net --unshare-ipc --unshare-pid --as-pid-1 --dev-bind / /';

/** In a view, the user namespace that its programs share. */
export const USER_NAMESPACE = '/dev/.user';

/** Root may write these with no capability at all. */
const KERNEL_CONTROLS = ['sys', 'sysrq-trigger', 'irq', 'bus', 'fs', 'acpi', 'scsi']
  .map((name) => `/proc/${name}`)
  .filter((path) => process.getuid?.() === 0 && existsSync(path));

const DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty'];
const DEVICE_LINKS = {
  fd: '/proc/self/fd',
  stdin: '/proc/self/fd/0',
  stdout: '/proc/self/fd/1',
  stderr: '/proc/self/fd/2',
  ptmx: 'pts/ptmx',
};

/**
 * The user, process, network and IPC namespaces that a project's programs share, so that each can reach what an
 * earlier one left running. They end with the process that made them.
 */
export class Namespaces {
  private fstabs = 0;
  private readonly overlays = new Map<string, string>();

  private constructor(
    readonly tools: Tools,
    /** For this lifetime's files. In the namespaces, `machine` and `root` in it are read-only copies of `/`. */
    readonly dir: string,
    readonly init: Holder,
  ) {}

  static async create(tools: Tools, dir: string): Promise<Namespaces> {
    rmSync(dir, { recursive: true, force: true });
    for (const name of ['machine', 'root', 'dev/pts', 'dev/shm']) mkdirSync(join(dir, name), { recursive: true });
    const prefix = tools.bwrap ? [tools.bwrap, ...BY_BWRAP.split(' ')] : [tools.unshare, ...BY_UNSHARE.split(' ')];
    const namespaces = new Namespaces(tools, dir, await hold(prefix, tools.sh));
    try {
      await Promise.all([namespaces.raiseLoopback(), namespaces.copyMachine()]);
    } catch (error) {
      namespaces.init.release();
      throw error;
    }
    return namespaces;
  }

  /** The `/proc` folder of each process that lives here. The first two are the holder and its reader. */
  processes(): string[] {
    const proc = `/proc/${this.init.pid}/root${this.dir}/root/proc`;
    return readdirSync(proc).flatMap((name) => (/^\d/.test(name) ? `${proc}/${name}` : []));
  }

  /** The words that run a program, with every capability, in these namespaces of a holder's. */
  enter({ pid }: Holder, ...kinds: string[]): string[] {
    return [this.tools.nsenter, `--target=${pid}`, '--user', '--preserve-credentials', ...kinds];
  }

  /** The same, in all of them. */
  enterAll(holder: Holder): string[] {
    return this.enter(holder, '--mount', '--net', '--ipc', `--pid=/proc/${this.init.pid}/ns/pid`);
  }

  /** A descriptor is known in `lines` as `/proc/self/fd/N`, counting from 3. */
  async mount(holder: Holder, lines: string[], descriptors: number[] = []): Promise<void> {
    const fstab = join(this.dir, `fstab-${++this.fstabs}`);
    writeFileSync(fstab, lines.join(''));
    const flags = ['--all', '--no-mtab', '--no-canonicalize', '--internal-only', '--fstab', fstab];
    await run([...this.enterAll(holder), this.tools.mount, ...flags], descriptors).finally(() => rmSync(fstab));
  }

  /**
   * A folder that holds what `seed` does, and whose changes go to `own`. Where the kernel or the disk has no overlays,
   * it starts empty. Two overlays cannot share their changes, so it is mounted once, here.
   */
  async overlay(own: string, seed: string): Promise<string> {
    const known = this.overlays.get(own);
    if (known) return known;
    const merged = join(this.dir, `cache-${this.overlays.size}`);
    mkdirSync(merged, { recursive: true });
    const place = (await this.mountOverlay(this.init, own, seed, merged)) ? merged : join(own, 'files');
    this.overlays.set(own, place);
    return place;
  }

  /** In one holder's mounts, shows `seed` at `merged` with its changes going to `own`. False if that cannot be done. */
  async mountOverlay(holder: Holder, own: string, seed: string, merged: string): Promise<boolean> {
    const [upper, work] = [join(own, 'files'), join(own, 'work')];
    for (const folder of [upper, work]) mkdirSync(folder, { recursive: true });
    const base = `/proc/${holder.pid}/root`;
    const lower = findBeneath(base, seed);
    if (lower === undefined) return false;
    const descriptors = [lower, openBeneath(base, upper), openBeneath(base, work)];
    const options = 'lowerdir=/proc/self/fd/3,upperdir=/proc/self/fd/4,workdir=/proc/self/fd/5,userxattr';
    try {
      await this.mount(holder, [fstabLine('farhand', merged, options, 'overlay')], descriptors);
      return true;
    } catch {
      return false;
    } finally {
      for (const descriptor of descriptors) closeSync(descriptor);
    }
  }

  /** Makes an address one of the sandbox's own, so that the keeper can listen on it. */
  async claim(address: string): Promise<void> {
    const { ip } = this.tools;
    if (ip) await run([...this.enter(this.init, '--net'), ip, 'address', 'replace', address, 'dev', 'lo']);
  }

  private async raiseLoopback(): Promise<void> {
    const { ip, sh } = this.tools;
    // With no address but 127.0.0.1, the C library tells programs that ask for IPv4 that `localhost` is unknown.
    const script = '"$0" link set lo up && "$0" address add 127.0.0.2/8 dev lo';
    if (ip) await run([...this.enter(this.init, '--net'), sh, '-c', script, ip]);
  }

  private async copyMachine(): Promise<void> {
    const [machine, root, dev] = [join(this.dir, 'machine'), join(this.dir, 'root'), join(this.dir, 'dev')];
    // A remount covers no mount below it, and must repeat the flags that the machine set.
    const remounts = entriesOf(mountTable(this.init.pid)).map(({ point, options: [, ...flags] }) =>
      fstabLine('none', join(machine, point), ['remount,bind,ro,nosuid', ...flags].join(',')),
    );
    // It fails for a mount that is covered or out of reach, which does no harm.
    const complaint = await this.mount(this.init, [fstabLine('/', machine, 'rbind'), ...remounts]).catch(String);
    const copies = entriesOf(mountTable(this.init.pid)).filter(({ point }) => isWithin(machine, point));
    if (copies.length === 0 || copies.some((entry) => entry.options[0] !== 'ro' && this.isReachable(entry)))
      throw new Error(`the machine could not be made read-only (${complaint ?? 'a mount stayed writable'})`);

    const devices = DEVICES.filter((name) => existsSync(`/dev/${name}`));
    for (const name of [...devices, basename(USER_NAMESPACE)]) writeFileSync(join(dev, name), '');
    for (const [name, target] of Object.entries(DEVICE_LINKS)) symlinkSync(target, join(dev, name));
    await this.mount(this.init, [
      fstabLine(machine, root, 'rbind'),
      fstabLine('farhand', `${root}/proc`, 'nosuid,nodev,noexec', 'proc'),
      ...KERNEL_CONTROLS.flatMap((path) => [
        fstabLine(root + path, root + path, 'bind'),
        fstabLine('none', root + path, 'remount,bind,ro,nosuid,nodev,noexec'),
      ]),
      fstabLine(machine + dev, `${root}/dev`, 'bind'),
      ...devices.map((name) => fstabLine(`${machine}/dev/${name}`, `${root}/dev/${name}`, 'bind')),
      fstabLine('farhand', `${root}/dev/pts`, 'newinstance,ptmxmode=0666,nosuid,noexec', 'devpts'),
      fstabLine('farhand', `${root}/dev/shm`, 'nosuid,nodev', 'tmpfs'),
    ]);
  }

  private isReachable({ id, point }: MountEntry): boolean {
    let descriptor: number;
    try {
      descriptor = openBeneath(`/proc/${this.init.pid}/root`, point);
    } catch {
      return false;
    }
    try {
      return mountIdOf(descriptor) === id;
    } finally {
      closeSync(descriptor);
    }
  }
}
