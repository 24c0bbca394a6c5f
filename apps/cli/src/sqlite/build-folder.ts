import { authorityBundle, proxyFor } from '@farhand/protocol';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * A temporary copy of sqlite3's source, in which its own installer and compiler run. The installation is left as it is
 * meanwhile, so it may be read-only, processes that start together do not meet, and an interruption breaks nothing.
 */
export class BuildFolder {
  readonly path = mkdtempSync(join(tmpdir(), 'farhand-sqlite-'));
  private readonly require: NodeJS.Require;
  private running?: ChildProcess;

  constructor(private readonly source: string) {
    this.require = createRequire(join(source, 'package.json'));
    // It goes first, because a command's own handler ends the process.
    for (const signal of SIGNALS) process.prependListener(signal, this.interrupt);
  }

  copySource(): void {
    for (const name of ['package.json', 'binding.gyp', 'deps', 'src'])
      cpSync(join(this.source, name), join(this.path, name), { recursive: true });
    // gyp writes a makefile at the relative path of this package, which must therefore be inside the copy.
    const headers = dirname(this.require.resolve('node-addon-api/package.json'));
    cpSync(headers, join(this.path, 'node_modules/node-addon-api'), { recursive: true });
    // The copy of a read-only folder is read-only too, and could not be removed.
    for (const name of readdirSync(this.path, { recursive: true, encoding: 'utf8' }))
      chmodSync(join(this.path, name), 0o700);
  }

  /** Runs a script of one of sqlite3's dependencies. */
  async run(script: string, args: string[], timeout?: number): Promise<{ ok: boolean; output: string }> {
    const child = spawn(process.execPath, [this.require.resolve(script), ...args], {
      cwd: this.path,
      env: {
        ...process.env,
        ...this.networkVariables(),
        // The makefiles call `node`, and the script that unpacks SQLite needs one of sqlite3's dependencies.
        PATH: [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter),
        NODE_PATH: this.require.resolve.paths('tar')?.join(delimiter),
      },
      stdio: ['ignore', 'pipe', 'pipe'],
      // In a group of its own, the compiler can be stopped together with the programs that started it.
      detached: true,
      timeout,
    });
    this.running = child;
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text: string) => (output += text));
    await once(child, 'close');
    return { ok: child.exitCode === 0, output };
  }

  remove(): void {
    for (const signal of SIGNALS) process.off(signal, this.interrupt);
    rmSync(this.path, { recursive: true, force: true, maxRetries: 5 });
  }

  /** The installer knows neither the machine's authorities nor `NO_PROXY`, where a company's mirror is likely to be. */
  private networkVariables(): NodeJS.ProcessEnv {
    const bundle = join(this.path, 'authorities.pem');
    writeFileSync(bundle, authorityBundle());
    const mirror = URL.parse(process.env.npm_config_sqlite3_binary_host ?? '');
    const withoutProxy = { http_proxy: '', https_proxy: '', HTTP_PROXY: '', HTTPS_PROXY: '' };
    return { NODE_EXTRA_CA_CERTS: bundle, ...(mirror && !proxyFor(mirror) && withoutProxy) };
  }

  private readonly interrupt = (signal: NodeJS.Signals): void => {
    const { pid, exitCode, signalCode } = this.running ?? {};
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, 'SIGKILL');
    this.remove();
    // With no listener left, the signal ends the process as it would have done.
    process.kill(process.pid, signal);
  };
}
