import { fromHome } from '@farhand/protocol';
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { isWithin } from '../../../files/is-within.js';
import { FileMemo, look } from '../../../files/stamp.js';
import { Git } from '../../../git/git.js';
import { smallText } from '../../../secrets/known-secrets.js';
import { Withholder } from '../../../secrets/secret-values.js';
import { entriesIn } from '../machine/toolchains.js';
import { userFolders } from '../machine/user-folders.js';
import { type Mount, mountsAt, realOf } from '../mounts.js';
import { type StandInStore, nameFor } from '../stand-in-store.js';
import { type Checkout, checkoutOf, repositoriesIn } from './checkouts.js';
import { type Entry, configText, lastValue, listConfig, withoutCredentials } from './config-entries.js';
import { ShadowConfig } from './shadow-config.js';

/** Through these a worktree finds the configuration that names programs. */
const WORKTREE_CONTROLS = ['commondir', 'gitdir', 'config.worktree'];
const NAMES_A_FILE = [
  'core.excludesfile',
  'core.attributesfile',
  'core.hookspath',
  'commit.template',
  'init.templatedir',
];

export interface GitRequest {
  root: string;
  /** The root, or the checkout that it is a part of. */
  area: string;
  /** Those that no command made. */
  checkouts: Checkout[];
  /** The files that Git must take no notice of. */
  covered: string[];
  mayWrite: boolean;
  isOwn: (path: string) => boolean;
}

export interface GitPlan {
  mounts: Mount[];
  absent: string[];
  secrets: string[];
}

interface UserConfig {
  entries: Entry[];
  secrets: string[];
  mounts: Mount[];
}

/** Lets a command use Git, and keeps it from planting something that the user's Git would run outside the sandbox. */
export class GitMounts {
  private readonly shadows = new Map<string, ShadowConfig>();
  /** What each shadow in use has besides the real entries. */
  private added = new Map<ShadowConfig, Entry[]>();
  private readonly userConfigs = new FileMemo<UserConfig>();
  private readonly hooks = new FileMemo<Mount[]>();

  constructor(
    private readonly dir: string,
    private readonly store: StandInStore,
    private readonly hasMounts: boolean,
  ) {}

  async plan(request: GitRequest): Promise<GitPlan> {
    const { root, area, checkouts, mayWrite } = request;
    const user = await this.userConfig(root);
    const plan: GitPlan = { mounts: [...user.mounts], absent: [], secrets: [...user.secrets] };
    const stores = [...new Set(checkouts.map(({ store }) => store))];
    const reach = [area, ...stores];
    // A link that a command left must not bring in a place that is otherwise hidden.
    const inReach = (path: string): string[] =>
      [realOf(path) ?? ''].filter((real) => real !== root && reach.some((folder) => isWithin(folder, real)));
    const protect = (paths: string[]): void => {
      for (const path of paths.flatMap(inReach)) plan.mounts.push({ kind: 'protected', path });
    };
    const added = new Map<ShadowConfig, Entry[]>();

    for (const { top, gitDir, store } of checkouts) {
      if (isWithin(root, top) || isWithin(top, root))
        plan.mounts.push({ kind: mayWrite ? 'writable' : 'readable', path: store });
      if (gitDir !== join(top, '.git')) protect([join(top, '.git')]);
    }
    for (const repository of new Set(stores.flatMap((store) => repositoriesIn(store)))) {
      const own = checkouts.filter(({ store }) => store === repository);
      const shadow = this.shadows.get(repository) ?? new ShadowConfig(repository, this.dir);
      this.shadows.set(repository, shadow);
      const { entries, files, secrets } = await shadow.real();
      const config = join(repository, 'config');
      if (this.hasMounts && look(config, { follow: false })?.isFile()) {
        added.set(shadow, await this.excludes(own, request.covered, user, entries));
        await shadow.sync(added.get(shadow) ?? []);
        plan.mounts.push(
          { kind: 'stand-in', path: config, source: this.store.link(join(shadow.inside, 'config')) },
          { kind: mayWrite ? 'writable' : 'readable', path: shadow.inside, source: shadow.dir },
        );
      }
      plan.secrets.push(...secrets);
      if (!look(join(repository, 'commondir'))) plan.absent.push(join(repository, 'commondir'));
      const perWorktree = lastValue(entries, 'extensions.worktreeconfig') === 'true';
      if (perWorktree)
        for (const gitDir of [repository, ...own.map(({ gitDir }) => gitDir)])
          ensure(join(gitDir, 'config.worktree'), 'file');
      protect([config, ...files, join(repository, 'config.worktree'), ...worktreeControls(repository, request)]);

      ensure(join(repository, 'hooks'), 'folder');
      const chosen = lastValue([...user.entries, ...entries], 'core.hookspath');
      const folders = [
        join(repository, 'hooks'),
        ...(chosen ? own.map(({ top }) => resolve(top, fromHome(chosen))) : []),
      ];
      for (const folder of folders.flatMap(inReach)) {
        if (request.covered.some((path) => isWithin(folder, path)) || isWithin(folder, root)) protect([folder]);
        else plan.mounts.push(...(await this.hookMounts(folder, repository)));
      }
    }
    this.added = added;
    return plan;
  }

  /** Carries over what commands have changed, and returns the keys that stay in the sandbox. */
  async conclude(): Promise<string[]> {
    const keys: string[] = [];
    for (const [shadow, added] of this.added) keys.push(...(await shadow.sync(added)));
    return keys;
  }

  /** The user's own settings, as a copy in the sandbox's home that `git config --global` can change. */
  private userConfig(root: string): Promise<UserConfig> {
    return this.userConfigs.get(root, async (reads) => {
      const { home, config } = userFolders(process.env);
      const { GIT_CONFIG_GLOBAL } = process.env;
      for (const path of [GIT_CONFIG_GLOBAL ?? join(home, '.gitconfig'), join(config, 'git/config')]) reads(path);
      const git = new Git(root, { env: GIT_CONFIG_GLOBAL ? { GIT_CONFIG_GLOBAL } : {} });
      const options = { scope: 'global' };
      // In the project, conditional includes apply, but a broken repository fails the listing.
      const listing = (await listConfig(git, [], options)) ?? (await listConfig(git.at('/'), [], options));
      for (const file of listing?.files ?? []) reads(file);
      const withholder = new Withholder();
      const entries = withoutCredentials(listing?.entries ?? [], withholder);
      this.furnish(configText(entries));
      const named = NAMES_A_FILE.map((key) => fromHome(lastValue(entries, key) ?? '')).filter((path) =>
        isAbsolute(path),
      );
      const files = [...named, join(config, 'git/ignore'), join(config, 'git/attributes')];
      for (const file of files) reads(file);
      return { entries, secrets: withholder.secrets, mounts: files.flatMap((path) => mountsAt(path, 'readable')) };
    });
  }

  /** What commands changed in the copy lasts until the user's own settings change. */
  private furnish(text: string): void {
    const [mark, draft, copy] = [`gitconfig-${nameFor(text)}`, 'gitconfig.new', 'home/.gitconfig'].map((name) =>
      join(this.dir, name),
    ) as [string, string, string];
    if (existsSync(mark)) return;
    for (const { name } of entriesIn(this.dir)) if (name.startsWith('gitconfig-')) rmSync(join(this.dir, name));
    mkdirSync(join(this.dir, 'home'), { recursive: true, mode: 0o700 });
    writeFileSync(draft, text);
    rmSync(copy, { force: true, recursive: true });
    renameSync(draft, copy);
    writeFileSync(mark, '');
  }

  /** So that `git add -A` commits no stand-in, and `git stash -u` does not try to delete one. */
  private async excludes(
    checkouts: Checkout[],
    covered: string[],
    user: UserConfig,
    entries: Entry[],
  ): Promise<Entry[]> {
    const names = checkouts.flatMap(({ top }) =>
      covered.flatMap((path) => (isWithin(top, path) ? relative(top, path) : [])),
    );
    if (names.length === 0) return [];
    const chosen = lastValue([...user.entries, ...entries], 'core.excludesfile');
    const usual = chosen
      ? resolve(checkouts[0]?.top ?? '/', fromHome(chosen))
      : join(userFolders(process.env).config, 'git/ignore');
    const patterns = names.map((name) => `/${name.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`);
    // A command may have chosen a repository's setting, so only a file that it could read anyway is copied.
    const real = realOf(usual) ?? '';
    const isReadable = [...user.mounts.map(({ path }) => path), ...checkouts.map(({ top }) => top)].some((place) =>
      isWithin(place, real),
    );
    const text = [
      isReadable && !covered.some((path) => isWithin(path, real)) ? await smallText(real) : '',
      ...patterns,
      '',
    ].join('\n');
    return [['core.excludesfile', this.store.inside(this.store.file(text))]];
  }

  /** Installers write hooks, so commands get a copy of a folder that Git does not track. A tracked one is read-only. */
  private hookMounts(folder: string, repository: string): Promise<Mount[]> {
    return this.hooks.get(folder, async (reads) => {
      const paths = [folder, ...entriesIn(folder).map(({ name }) => join(folder, name))];
      for (const path of paths) reads(path);
      const isTracked = async (): Promise<boolean> => (await new Git(folder).text(['ls-files']).catch(() => '')) !== '';
      if (!this.hasMounts || !look(folder)?.isDirectory() || (!isWithin(repository, folder) && (await isTracked())))
        return [{ kind: 'protected', path: folder }];
      const source = join(
        this.dir,
        'hooks',
        nameFor(paths.map((path) => `${path} ${look(path)?.mtimeMs ?? ''}`).join()),
      );
      if (!existsSync(source)) cpSync(folder, source, { recursive: true, verbatimSymlinks: true });
      return [{ kind: 'private', path: folder, source }];
    });
  }
}

/** A command cannot see the other worktrees, so its `git worktree prune` would take them for gone. */
function worktreeControls(repository: string, { area, isOwn }: GitRequest): string[] {
  return entriesIn(join(repository, 'worktrees')).flatMap(({ name }) => {
    const adminDir = join(repository, 'worktrees', name);
    const dotGit = checkoutOf(adminDir);
    if (dotGit === undefined) return [];
    if (!isWithin(area, dotGit)) return adminDir;
    return dotGit !== join(area, '.git') && isOwn(dotGit) ? [] : WORKTREE_CONTROLS.map((file) => join(adminDir, file));
  });
}

/** What is missing could not be made read-only. */
function ensure(path: string, shape: 'file' | 'folder'): void {
  if (look(path, { follow: false })) return;
  try {
    if (shape === 'folder') mkdirSync(path);
    else writeFileSync(path, '', { flag: 'wx' });
  } catch {
    // The repository is read-only for the runner, and so for its commands.
  }
}
