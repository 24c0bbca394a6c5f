import { beforeAll, expect, it } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder, writeFiles } from '../../support/folders.js';
import { needing } from '../validation/workbench.js';
import { PROBES, ask, pathsIn, places, placesOf, serve } from './support.js';

const tsconfig = (rest = {}) => JSON.stringify({ compilerOptions: { strict: true, types: [], lib: ['es5'] }, ...rest });
const LATIN_1 = Buffer.from(
  "import { total } from './cart';\nexport const old = ['caf\xe9 \xe9\xe9', total];\n",
  'latin1',
);

needing([PROBES.typescript], 'a repository of several packages', () => {
  let dir, other, runner, work, total;
  const USERS = [
    'core/src/cart.ts',
    'core/src/legacy.ts',
    'core/src/marks.ts',
    'core/test/cart.ts',
    'scripts/run.js',
    'web/page.ts',
  ];
  const at = (path, word, index = 0) => placesOf(dir, path, word).at(index);

  beforeAll(async () => {
    other = folder({ 'plan.ts': "export const PLAN = 'of-the-other-project';\n" });
    dir = folder({
      '.gitignore': 'generated\n',
      'core/tsconfig.json': tsconfig({ include: ['src'] }),
      'core/src/cart.ts': 'export const total = 1;\nexport const taken = 2;\n',
      'core/src/legacy.ts': LATIN_1,
      'core/src/marks.ts': "import { total } from './cart';\n/* \u2028 \r */ export const marks = { total };\n",
      'core/src/notes.ts': '// The total is explained here.\nexport {};\n',
      'core/src/keys.ts':
        "import { total } from './cart';\nexport const KEY = 'hidden-value';\nexport const twice = total;\n",
      'core/src/reach.ts':
        `import { KEY } from './keys';\nimport { KEY as LINKED } from './link';\nimport { PLAN } from '${other}/plan';\n` +
        'export const copy = KEY;\nexport const wrong: 1[] = [KEY, LINKED];\n',
      'core/test/cart.ts': "import { total } from '../src/cart';\nexport const tested = total;\n",
      'scripts/run.js': "import { total } from '../core/src/cart';\nexport const ran = total;\n",
      'web/tsconfig.json': tsconfig(),
      'web/page.ts': "import { total } from '../core/src/cart';\nexport function totalOnPage() { return total; }\n",
    });
    symlinkSync('keys.ts', join(dir, 'core/src/link.ts'));
    const product = await serve(
      { app: dir, other },
      // The sandbox would keep these files from the server before any answer had to be checked.
      { policy: { sandbox: 'off' }, secrets: { hide: ['keys.ts'] }, lsp: { edit_check_ms: 10_000 } },
    );
    [runner, work, total] = [product.runner, await product.session('app'), at('core/src/cart.ts', 'total')];
  });

  it('is searched whole: other packages, and files that no tsconfig.json lists', async () => {
    const { symbols } = await ask(work, 'list_workspace_symbols', { query: 'total' });
    expect([symbols[0], symbols.at(-1)]).toEqual([
      { ...total, kind: 'constant', name: 'total' },
      { ...at('web/page.ts', 'totalOnPage'), kind: 'function', name: 'totalOnPage' },
    ]);
    expect(places(await ask(work, 'find_references', total))).toEqual(
      USERS.flatMap((path) => placesOf(dir, path, 'total')),
    );
    expect(places(await ask(work, 'find_definition', at('core/src/marks.ts', 'marks')))).toEqual([
      at('core/src/marks.ts', 'marks'),
    ]);
  });

  it('gives a long list in pages', async () => {
    const first = await ask(work, 'find_references', { ...total, limit: 7 });
    const rest = await ask(work, first.continuation.tool, first.continuation.arguments);
    expect([first.total, rest.continuation]).toEqual([11, undefined]);
    expect([...first.locations, ...rest.locations]).toEqual((await ask(work, 'find_references', total)).locations);
  });

  it('lets nothing of a secret file or another project through', async () => {
    const path = 'core/src/reach.ts';
    const answers = [
      await work.call('document_diagnostics', { path }),
      await work.call('workspace_symbols', { query: 'twice' }),
    ];
    for (const word of ['KEY', 'LINKED', 'PLAN', 'copy'])
      for (const tool of ['read_symbol_hover', 'find_definition']) answers.push(await work.call(tool, at(path, word)));
    for (const { raw } of answers) expect(raw).not.toMatch(new RegExp(`hidden-value|of-the-other|twice|${dir}`));
    expect(answers[0].output.clean).toBe(false);
    expect((await work.fails('hover', at(path, 'PLAN'))).error_kind).toBe('sensitive_path');
    expect(await work.ok('goto_definition', at(path, 'PLAN'))).toEqual({ locations: [], external_results_omitted: 1 });
    expect((await work.fails('list_document_symbols', { path: 'core/src/link.ts' })).error_kind).toBe('sensitive_path');
  });

  it('follows ignored files, installed packages and its configuration', async () => {
    const codes = async () =>
      (await ask(work, 'document_diagnostics', { path: 'web/new.ts' })).diagnostics.map(({ code }) => code);
    writeFiles(dir, {
      'web/new.ts': "export { a } from './generated/a';\nexport { b } from 'b';\nexport const c = (d) => d;\n",
    });
    expect(await codes()).toEqual(['2307', '2307', '7006']);
    writeFiles(dir, { 'web/generated/a.ts': 'export const a = 1;\n' });
    expect(await codes()).toEqual(['2307', '7006']);
    writeFiles(dir, { 'web/node_modules/b/index.d.ts': 'export const b: 1;\n' });
    expect(await codes()).toEqual(['7006']);
    writeFiles(dir, { 'web/tsconfig.json': tsconfig().replace('true', 'false') });
    expect(await codes()).toEqual([]);
  });

  it('is not taken for empty after its tsserver was killed', async () => {
    const childOf = (pid, name) => Number(execFileSync('pgrep', ['-n', '-P', String(pid), '-f', name]));
    process.kill(childOf(childOf(runner.pid, 'typescript-language-server'), 'tsserver'), 'SIGKILL');
    expect(pathsIn(await ask(work, 'find_references', total))).toEqual(USERS);
  });

  it('has a rename refused, with the cause, before anything is written', async () => {
    const refusals = [
      [{ new_name: 'a-b' }, 'rename_refused', /not a typescript identifier/],
      [{ new_name: 'a b' }, 'invalid_arguments', /space/],
      [{ new_name: 'total' }, 'rename_refused', /already called/],
      [{ column: 20 }, 'rename_refused', /No name is at 1:20/],
      [{ expected_read_revision: 'r0' }, 'stale_file_revision', /has changed/],
      [at('web/page.ts', 'cart'), 'rename_refused', /cart is not a symbol/],
      [{ new_name: 'größe' }, 'invalid_utf8', /legacy.ts/],
    ] as const;
    for (const [change, error_kind, error] of refusals) {
      const refusal = await work.fails('rename_symbol', { ...total, new_name: 'sum', ...change });
      expect(refusal).toMatchObject({ error_kind, error: expect.stringMatching(error) });
    }
    const rehearsed = await ask(work, 'rename_symbol', { ...total, new_name: 'sum', dry_run: true });
    expect(rehearsed).toMatchObject({ changed: false, edits: 11, files: USERS.map((path) => ({ path })) });
    expect(pathsIn(await ask(work, 'find_references', total))).toEqual(USERS);
  });

  it('has a rename tell what it left, and what it broke', async () => {
    const renamed = await ask(work, 'rename_symbol', { ...at('web/page.ts', 'total', -1), new_name: 'taken' });
    expect(renamed.still_mentioned_in).toEqual(['core/src/marks.ts', 'core/src/notes.ts']);
    expect(renamed.warnings).toEqual([expect.stringMatching(/secrets policy/)]);
    expect(renamed.new_errors[0]).toMatchObject({
      path: 'core/src/cart.ts',
      message: expect.stringMatching(/redeclare/),
    });
    expect(readFileSync(join(dir, 'core/src/legacy.ts'), 'latin1')).toBe(
      LATIN_1.toString('latin1').replaceAll('total', 'taken'),
    );
    expect(readFileSync(join(dir, 'core/src/marks.ts'), 'utf8')).toBe(
      "import { taken } from './cart';\n/* \u2028 \r */ export const marks = { total: taken };\n",
    );
    await work.ok('undo_session_changes');
  });

  it('has a patch that deletes a file tell who imported it', async () => {
    const { new_errors } = await work.ok('apply_patch', {
      patch: '*** Begin Patch\n*** Delete File: core/src/cart.ts\n*** End Patch',
    });
    expect(new_errors.map(({ path }) => path).sort()).toEqual([
      'core/src/legacy.ts',
      'core/src/marks.ts',
      'core/test/cart.ts',
      'web/page.ts',
    ]);
  });
});

needing([PROBES.python], 'a Python project that leaves its tests out of type checking', () => {
  it('has them searched all the same', async () => {
    const dir = folder({
      'pyproject.toml': '[tool.pyright]\ninclude = ["shop"]\n',
      'shop/cart.py': 'total = 1\n',
      'tests/test_cart.py': 'from shop.cart import total\nassert total\n',
    });
    const work = (await serve({ app: dir })).at('app');
    const [total] = placesOf(dir, 'shop/cart.py', 'total');
    expect(pathsIn(await ask(work, 'find_references', total))).toEqual(['shop/cart.py', 'tests/test_cart.py']);
    const renamed = await ask(work, 'rename_symbol', { ...total, new_name: 'amount' });
    expect(renamed.edits).toBe(3);
    expect(readFileSync(join(dir, 'tests/test_cart.py'), 'utf8')).toBe('from shop.cart import amount\nassert amount\n');
  });
});

needing([PROBES.rust], 'a crate below the root', () => {
  it('has a module renamed with its files, and says which file it does not include', async () => {
    const dir = folder({
      'engine/Cargo.toml': '[package]\nname = "engine"\nversion = "0.1.0"\nedition = "2021"\n',
      'engine/src/lib.rs': 'pub mod cart;\n',
      'engine/src/cart.rs': 'pub mod item;\npub use crate::cart::item::Item;\n',
      'engine/src/cart/item.rs': 'pub struct Item;\n',
      'engine/src/stray.rs': 'fn stray() {}\n',
    });
    const work = await (await serve({ app: dir })).session('app');
    expect(await ask(work, 'find_references', placesOf(dir, 'engine/src/stray.rs', 'stray')[0])).toMatchObject({
      status: 'incomplete',
      note: 'No crate includes this file as a module.',
    });
    const { files } = await ask(work, 'rename_symbol', {
      ...placesOf(dir, 'engine/src/lib.rs', 'cart')[0],
      new_name: 'basket',
    });
    expect(files.map(({ path, to_path }) => to_path ?? path)).toEqual(
      ['basket.rs', 'basket/item.rs', 'lib.rs'].map((name) => `engine/src/${name}`),
    );
    expect(readFileSync(join(dir, 'engine/src/basket.rs'), 'utf8')).toContain('crate::basket::item');
    await work.ok('undo_session_changes');
    const exists = (name) => existsSync(join(dir, 'engine', name));
    expect(['src/cart/item.rs', 'src/basket', 'Cargo.lock'].map(exists)).toEqual([true, false, false]);
  });
});

needing([PROBES.go], 'Go modules below the root', () => {
  it('are all searched, and a rename names the file for another platform that it left', async () => {
    const dir = folder({
      'api/go.mod': 'module example.invalid/api\n\ngo 1.21\n',
      'api/a.go': 'package api\n\nfunc total() {}\n',
      'api/a_plan9.go': 'package api\n\nvar f = total\n',
      'cli/go.mod': 'module example.invalid/cli\n\ngo 1.21\n',
      'cli/a.go': 'package cli\n\nfunc totalAll() {}\n',
    });
    const work = (await serve({ app: dir })).at('app');
    const { symbols } = await ask(work, 'workspace_symbols', { query: 'total', language: 'go' });
    expect(symbols.map(({ path }) => path)).toEqual(['api/a.go', 'cli/a.go']);
    const renamed = await ask(work, 'rename_symbol', { ...placesOf(dir, 'api/a.go', 'total')[0], new_name: 'sum' });
    expect(renamed.still_mentioned_in).toEqual(['api/a_plan9.go']);
  });
});
