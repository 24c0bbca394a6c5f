import { DomainError, clip } from '@farhand/protocol';
import { type GitResult, type Invocation, spawnGit } from './spawn-git.js';

type Config = Record<string, string>;

/** Settings that would otherwise let a repository's configuration name a program for Git to run. */
const NO_PROGRAMS: Config = {
  'core.fsmonitor': 'false',
  'core.hooksPath': '/dev/null',
  'log.showSignature': 'false',
  'commit.gpgSign': 'false',
  'tag.gpgSign': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'submodule.recurse': 'false',
  'status.submoduleSummary': 'false',
  'diff.submodule': 'short',
};

const ENVIRONMENT = {
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_TERMINAL_PROMPT: '0',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'false',
  // A partial clone fetches what it lacks through a program of its choice. Older Gits know only the second switch.
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: 'none',
};

/** A session can write a replacement ref, which would make a commit seem to hold other files. */
export const TRUE_OBJECTS = { GIT_NO_REPLACE_OBJECTS: '1' };

/** All that Git inherits, so that neither `GIT_*` variables nor credentials reach it. */
const INHERITED = ['HOME', 'XDG_CONFIG_HOME', 'TMPDIR', 'SUDO_UID', 'DEVELOPER_DIR'];

/** To see whether a submodule is dirty Git runs itself there, under filters that we have not switched off. */
const OWN_FILES_ONLY = '--ignore-submodules=dirty';
const PLAIN_DIFF = ['--no-ext-diff', '--no-textconv', OWN_FILES_ONLY];
const FORCED_FLAGS: Record<string, string[]> = {
  status: [OWN_FILES_ONLY],
  ...Object.fromEntries(['diff', 'diff-files', 'diff-index', 'diff-tree', 'log', 'show'].map((n) => [n, PLAIN_DIFF])),
};

/** As we use them, these read no working file and run no hook, so they need not wait for the configuration. */
const NAMES_ONLY = new Set(['config', 'rev-parse', 'ls-files', 'check-ignore', 'hash-object', 'symbolic-ref']);

const NO_ROOM = /No space left on device|Dis[ck] quota exceeded|Out of diskspace/;

interface GitOptions {
  signal?: AbortSignal;
  env?: Record<string, string>;
  config?: Config;
  /** The repository is the runner's own, so its configuration names no driver. */
  own?: boolean;
}

type RunOptions = Partial<Pick<Invocation, 'input' | 'env' | 'maxBytes' | 'onOutput'>>;

/**
 * Git in one folder: it takes no optional locks, reads pathspecs literally, reaches no network and runs no program
 * that a configuration names. An instance reads the configuration once, so make one for each request.
 */
export class Git {
  /** Where `git` is looked for. A runner narrows it at its start. */
  static searchPath = process.env.PATH ?? '';
  private drivers?: Promise<Config>;
  private metadata?: Promise<string>;

  constructor(
    readonly dir: string,
    private readonly options: GitOptions = {},
  ) {}

  /** The same, in another folder. */
  at(dir: string): Git {
    return new Git(dir, this.options);
  }

  /** The absolute path of this working tree's `.git` folder, wherever it is. */
  gitDir(): Promise<string> {
    return (this.metadata ??= this.text(['rev-parse', '--absolute-git-dir']));
  }

  /** Standard output. Any exit code but 0 is a `git_failed` error. */
  async run(args: string[], options: RunOptions = {}): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.exitCode !== 0) throw this.failure(args, result);
    return result.stdout;
  }

  /** Standard output as text, without its final newline. */
  async text(args: string[], options: RunOptions = {}): Promise<string> {
    return (await this.run(args, options)).toString().replace(/\n$/, '');
  }

  /** For a command whose exit code is an answer. `args` starts with the subcommand. */
  async attempt([command = '', ...args]: string[], { env, ...options }: RunOptions = {}): Promise<GitResult> {
    const drivers = this.options.own || NAMES_ONLY.has(command) ? {} : await (this.drivers ??= this.disabledDrivers());
    const inherited = Object.entries(process.env).filter(([name]) => INHERITED.includes(name));
    return spawnGit({
      ...options,
      dir: this.dir,
      args: [command, ...(FORCED_FLAGS[command] ?? []), ...args],
      env: { ...Object.fromEntries(inherited), PATH: Git.searchPath, ...ENVIRONMENT, ...this.options.env, ...env },
      config: { 'core.quotePath': 'false', ...this.options.config, ...NO_PROGRAMS, ...drivers },
      signal: this.options.signal,
    });
  }

  failure([command = '']: string[], { stderr, exitCode }: GitResult): DomainError {
    const lines = stderr.replaceAll(this.dir, '.').trim().split('\n');
    const cause = lines.filter((line) => /^(fatal|error): /.test(line)).join(' ') || lines.join(' ');
    if (NO_ROOM.test(cause)) {
      const next = 'Ask the user to free space, then retry.';
      return new DomainError('disk_full', `The runner's disk had no room for git ${command}.`, next);
    }
    return new DomainError(
      'git_failed',
      `git ${command} failed: ${clip(cause || `exit code ${exitCode}`, 300)}`,
      'Retry, then ask the user to check the repository.',
    );
  }

  /** Filters and configured hooks have no common switch: each must be turned off by its name. */
  private async disabledDrivers(): Promise<Config> {
    const args = ['config', '-z', '--name-only', '--get-regexp', '^(filter|hook)\\.'];
    const result = await this.attempt(args);
    if (result.exitCode > 1) throw this.failure(args, result);
    const keys = result.stdout.toString();
    if (keys.includes('\ufffd')) {
      throw new DomainError(
        'git_failed',
        "The repository's configuration has a filter whose name is not UTF-8, so it cannot be switched off.",
        'Ask the user to rename or remove it.',
      );
    }
    const config: Config = {};
    for (const driver of keys.split('\0').map((key) => key.slice(0, key.lastIndexOf('.')))) {
      if (driver.startsWith('hook.')) config[`${driver}.enabled`] = 'false';
      if (!driver.startsWith('filter.')) continue;
      for (const key of ['clean', 'smudge', 'process']) config[`${driver}.${key}`] = '';
      config[`${driver}.required`] = 'false';
    }
    return config;
  }
}
