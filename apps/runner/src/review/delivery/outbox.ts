import { NOTES_REF, authorityBundle } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ifMissing } from '../../files/file-errors.js';
import { Git } from '../../git/git.js';
import { configVariables } from '../../git/spawn-git.js';
import { ProgramLauncher } from '../../programs/program-launcher.js';
import { type Setting, connectionSettings } from './connection-settings.js';
import { lfsFolderOf } from './lfs.js';
import { OwnersPrograms, complaintOf } from './owners-programs.js';
import type { Remote } from './remotes.js';

/** Someone else may push a note between the fetch and the push. */
const NOTE_ATTEMPTS = 3;

/**
 * A bare repository of the runner's own that borrows a project's objects, and from which they are pushed. It has no
 * hooks, and of the project's settings only those that run nothing.
 */
export class Outbox {
  private constructor(readonly programs: OwnersPrograms) {}

  /** `base` is the commit whose `.lfsconfig` counts. */
  static async open(
    launcher: ProgramLauncher,
    git: Git,
    remote: Remote,
    dir: string,
    identity: Record<string, string>,
    base?: string,
  ): Promise<Outbox> {
    const common = resolve(git.dir, await git.text(['rev-parse', '--git-common-dir']));
    const listing = await new OwnersPrograms(launcher, git.dir).run(['git', 'config', '--list', '--show-scope', '-z']);
    const lfs = base && (await git.attempt(['config', '--list', '-z', `--blob=${base}:.lfsconfig`])).stdout.toString();
    // Git on Debian, for one, ignores these variables. The owner's own setting comes later, and so wins.
    const authorities = [process.env.SSL_CERT_FILE, process.env.SSL_CERT_DIR].some(Boolean)
      ? join(dir, 'authorities.pem')
      : undefined;
    const settings: Setting[] = [
      ...(authorities ? [['http.sslcainfo', authorities] satisfies Setting] : []),
      ...connectionSettings((lfs ?? '').replace(/[^\0]+\0/g, 'local\0$&')).filter(([key]) => key.startsWith('lfs.')),
      ...connectionSettings(listing.stdout),
      ['remote.origin.url', remote.url],
      ['lfs.storage', 'lfs'],
      ['core.hooksPath', join(dir, 'no-hooks')],
      ['gc.auto', '0'],
    ];
    const env = {
      GIT_DIR: dir,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file',
    };
    const programs = new OwnersPrograms(launcher, dir, { ...env, ...identity, ...configVariables(settings) });
    await programs.run([
      'git',
      'init',
      '--bare',
      '--template=',
      `--object-format=${await git.text(['rev-parse', '--show-object-format'])}`,
    ]);
    await writeFile(join(dir, 'objects/info/alternates'), `${join(common, 'objects')}\n`);
    if (authorities) await writeFile(authorities, authorityBundle());
    await mkdir(join(dir, 'lfs'));
    const lfsObjects = join(await lfsFolderOf(git), 'objects');
    if (existsSync(lfsObjects)) await symlink(lfsObjects, join(dir, 'lfs/objects'));
    await copyFile(join(common, 'shallow'), join(dir, 'shallow')).catch(ifMissing);
    // These tell LFS which files the remote already has.
    const format = '--format=%(objectname) refs/remotes/origin/%(refname:lstrip=3)';
    await writeFile(join(dir, 'packed-refs'), await git.run(['for-each-ref', format, `refs/remotes/${remote.name}/`]));
    return new Outbox(programs);
  }

  async tipOf(ref: string): Promise<string | undefined> {
    const { stdout } = await this.programs.run(['git', 'ls-remote', 'origin', ref]);
    return stdout
      .split('\n')
      .map((line) => line.split('\t'))
      .find(([, name]) => name === ref)?.[0];
  }

  /** Git's own hook would do this before a push. */
  async pushLfsFiles(commit: string): Promise<void> {
    const { isSuccess: usesLfs } = await this.programs.attempt([
      'git',
      'grep',
      '-q',
      'filter=lfs',
      commit,
      '--',
      '*.gitattributes',
    ]);
    if (usesLfs) await this.programs.run(['git', 'lfs', 'push', 'origin', commit]);
  }

  /** Adds one note to the remote's own. Returns the remote's complaint if it will not have it. */
  async pushNote(commit: string, note: string): Promise<string | undefined> {
    for (let attempt = 1; ; attempt++) {
      if (await this.tipOf(NOTES_REF))
        await this.programs.run(['git', 'fetch', '--no-tags', 'origin', `+${NOTES_REF}:${NOTES_REF}`]);
      const { stdout: known } = await this.programs.attempt(['git', 'notes', `--ref=${NOTES_REF}`, 'show', commit]);
      if (known === note && attempt === 1) return undefined;
      await this.programs.run(['git', 'notes', `--ref=${NOTES_REF}`, 'add', '--force', '--file=-', commit], note);
      const pushed = await this.programs.attempt(['git', 'push', 'origin', `${NOTES_REF}:${NOTES_REF}`]);
      if (pushed.isSuccess) return undefined;
      if (attempt === NOTE_ATTEMPTS) return complaintOf(pushed);
    }
  }

  /** Moves the remote's branch only if it is still at `tip`. Returns what the remote said. */
  async pushBranch(commit: string, ref: string, tip = ''): Promise<string> {
    return (await this.programs.run(['git', 'push', `--force-with-lease=${ref}:${tip}`, 'origin', `${commit}:${ref}`]))
      .stderr;
  }
}
