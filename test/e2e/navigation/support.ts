import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import type { Env } from '../../support/processes.js';
import { startRunner, startServer } from '../../support/product.js';
import { PATH, TOOLCHAINS } from '../validation/workbench.js';

const RUST_SRC_PATH = join(TOOLCHAINS, 'rust-src/lib/rustlib/src/rust/library');

export const PROBES = {
  typescript: 'typescript-language-server --version',
  python: 'command -v pyright-langserver && python3 --version',
  rust: `rust-analyzer --version && cargo --version && test -d '${RUST_SRC_PATH}'`,
  go: 'gopls version && go version',
};

let server: ReturnType<typeof startServer> | undefined;
let runners = 0;

/** A runner for these folders, on the one server of the test file. `at(id)` is a caller in a project. */
export async function serve(folders: Record<string, string>, settings = {}, env: Env = {}) {
  const { url, caller } = await (server ??= startServer());
  const client_id = `runner${++runners}`;
  const runner = await startRunner(url, folders, { client_id, ...settings }, { PATH, RUST_SRC_PATH, ...env });
  const idOf = (id: string) => `agent:${client_id}:${id}`;
  return {
    runner,
    at: (id: string): Caller => caller.with({ project: idOf(id) }),
    session: (id: string) => caller.session(idOf(id)),
  };
}

/** The output of a call that must succeed, however long a busy machine makes the server index. */
export async function ask(caller: Caller, tool: string, args: object = {}) {
  for (;;) {
    const { success, output, raw } = await caller.call(tool, { ...args });
    if (output.error_kind === 'lsp_indexing' || output.status === 'timeout') continue;
    if (!success) throw new Error(`${tool} failed: ${raw}`);
    return output;
  }
}

/** Where each whole word is in a file, counted here as the tools promise to count. */
export function placesOf(dir: string, path: string, word: string) {
  const lines = readFileSync(join(dir, path), 'utf8')
    .replace(/^\ufeff/, '')
    .split('\n');
  return lines.flatMap((text, index) =>
    [...text.matchAll(new RegExp(`\\b${word}\\b`, 'g'))].map((match) => ({
      path,
      line: index + 1,
      column: [...text.slice(0, match.index)].length + 1,
    })),
  );
}

export const places = ({ locations }) => locations.map(({ path, line, column }) => ({ path, line, column }));

export const pathsIn = ({ locations }) => [...new Set(locations.map(({ path }) => path))];

export async function statusOf(caller: Caller, language: string) {
  return (await caller.ok('lsp_status')).servers.find((report) => report.language === language);
}
