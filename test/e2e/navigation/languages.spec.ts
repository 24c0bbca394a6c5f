import { beforeAll, expect, it } from '@jest/globals';
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { folder, git, repository, writeFiles } from '../../support/folders.js';
import { needing } from '../validation/workbench.js';
import { PROBES, ask, pathsIn, places, placesOf, serve, statusOf } from './support.js';

const windows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

/** In each, `declares` defines `total`, `uses` calls it, and `odd` does so with a BOM, CRLF and astral characters. */
const LANGUAGES = {
  typescript: {
    declares: 'src/cart.ts',
    uses: 'src/main.ts',
    odd: 'src/odd.ts',
    files: {
      'tsconfig.json': '{"compilerOptions":{"strict":true,"types":[],"lib":["es5"]},"include":["src"]}',
      'src/cart.ts':
        '/** Adds tax. */\nexport function total(net: number): number {\n  const tax = 2;\n  return net + tax;\n}\n',
      'src/main.ts': "import { total } from './cart';\nexport const due = ['😀é', total(1), parseInt('1')];\n",
      'src/odd.ts': windows("/* 😀 */ import { total } from './cart';\n\nexport const odd = ['𝒳😀', total(2)];\n"),
    },
    late: { path: 'src/deep/late.ts', text: "import { total } from '../cart';\nexport const late = total(3);\n" },
    chain: {
      path: 'src/chain.ts',
      text: "import { total } from './cart';\nexport function inner() { return ['😀', total(1), total(2), parseInt('1')]; }\nexport function outer() { return inner(); }\n",
    },
    library: 'parseInt',
    parameter: ['net: number', 'net: number, rate: number'],
  },
  python: {
    declares: 'cart.py',
    uses: 'main.py',
    odd: 'odd.py',
    files: {
      'cart.py': 'def total(net: int) -> int:\n    """Adds tax."""\n    tax = 2\n    return net + tax\n',
      'main.py': 'from cart import total\ndue = ["😀é", total(1), len("1")]\n',
      'odd.py': windows('"😀"; from cart import total\n\nodd = ["𝒳😀", total(2)]\n'),
    },
    late: { path: 'deep/late.py', text: 'from cart import total\nlate = total(3)\n' },
    chain: {
      path: 'chain.py',
      text: 'from cart import total\ndef inner(): return ["😀", total(1), total(2), len("1")]\ndef outer(): return inner()\n',
    },
    library: 'len',
    parameter: ['net: int', 'net: int, rate: int'],
  },
  rust: {
    declares: 'src/cart.rs',
    uses: 'src/lib.rs',
    odd: 'src/odd.rs',
    files: {
      'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      'Cargo.lock': 'version = 4\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n',
      'src/cart.rs': '/// Adds tax.\npub fn total(net: u32) -> u32 {\n    let tax = 2;\n    net + tax\n}\n',
      'src/lib.rs':
        'pub mod cart;\npub mod odd;\n#[path = "deep/late.rs"]\nmod late;\n' +
        'pub fn due() -> Option<(&\'static str, u32)> { Some(("😀é", cart::total(1))) }\n',
      'src/odd.rs': windows('/* 😀 */ use crate::cart::total;\n\npub fn odd() { let _ = ("𝒳😀", total(2)); }\n'),
    },
    late: { path: 'src/deep/late.rs', text: 'pub fn late() -> u32 { crate::cart::total(3) }\n' },
    chain: {
      path: 'src/deep/late.rs',
      text: 'pub fn inner() -> usize { "😀".len() + (crate::cart::total(1) + crate::cart::total(2)) as usize }\npub fn outer() -> usize { inner() }\n',
    },
    library: 'Some',
    parameter: ['net: u32', 'net: u32, rate: u32'],
  },
  go: {
    declares: 'cart.go',
    uses: 'main.go',
    odd: 'odd.go',
    files: {
      'go.mod': 'module example.invalid/shop\n\ngo 1.21\n',
      'cart.go': 'package shop\n\n// Adds tax.\nfunc total(net int) int {\n\ttax := 2\n\treturn net + tax\n}\n',
      'main.go': 'package shop\n\nvar Due = []any{"😀é", total(1), len("1")}\n',
      'odd.go': windows('package shop; var First = []any{"😀", total(4)}\n\nvar Odd = []any{"𝒳😀", total(2)}\n'),
    },
    late: { path: 'late.go', text: 'package shop\n\nvar Late = total(3)\n' },
    chain: {
      path: 'chain.go',
      text: 'package shop\n\nfunc inner() []any { return []any{"😀", total(1), total(2)} }\nfunc outer() []any { return inner() }\n',
    },
    library: 'len',
    parameter: ['net int', 'net int, rate int'],
  },
};

for (const [language, { declares, uses, odd, files, late, chain, library, parameter }] of Object.entries(LANGUAGES)) {
  needing([PROBES[language]], language, () => {
    let dir, work, declaration, use;
    const everyPlace = (...paths) => paths.sort().flatMap((path) => placesOf(dir, path, 'total'));

    beforeAll(async () => {
      dir = join(folder(), 'my shöp #1');
      renameSync(repository(files), dir);
      work = await (
        await serve({ shop: dir }, { policy: { network: false }, lsp: { edit_check_ms: 10_000 } })
      ).session('shop');
      [declaration] = placesOf(dir, declares, 'total');
      use = placesOf(dir, uses, 'total').at(-1);
    });

    it('says that navigation is available without starting the server', async () => {
      expect(work.opened.semantic_navigation).toMatchObject({ status: 'available', languages: [language] });
      expect(await statusOf(work, language)).toMatchObject({ status: 'available' });
    });

    it('finds every reference on the first call, in Unicode scalars', async () => {
      const found = await ask(work, 'find_references', declaration);
      expect(places(found)).toEqual(everyPlace(declares, uses, odd));
      expect(found.note).toBeUndefined();
      expect((await statusOf(work, language)).status).toBe('running');
      const calls = await ask(work, 'find_references', { ...use, include_declaration: false });
      expect(pathsIn(calls)).toEqual([uses, odd].sort());
    });

    it("goes to a definition, and only counts a library's", async () => {
      for (const place of [use, ...placesOf(dir, odd, 'total')])
        expect(places(await ask(work, 'goto_definition', place))).toEqual([declaration]);
      const byName = placesOf(dir, odd, 'total').map(({ path, line }) => ({ path, line, symbol: 'total' }));
      expect(places(await ask(work, 'goto_definition', byName.at(-1)))).toEqual([declaration]);
      const outside = await ask(work, 'goto_definition', placesOf(dir, uses, library)[0]);
      expect(outside.locations).toEqual([]);
      expect(outside.external_results_omitted).toBeGreaterThan(0);
    });

    it('shows a signature with its documentation, and says when no name is there', async () => {
      expect((await ask(work, 'hover', use)).hover).toMatch(/total\(net[^]*Adds tax/);
      const nowhere = { path: odd, line: 2, column: 1 };
      expect(await ask(work, 'hover', nowhere)).toEqual({ hover: '', note: 'No name is at that position.' });
      expect(await ask(work, 'goto_definition', nowhere)).toEqual({
        locations: [],
        note: 'No name is at that position.',
      });
    });

    it('lists symbols at their names, without local values', async () => {
      const { path, ...point } = declaration;
      const symbol = { ...point, kind: 'function', name: 'total' };
      expect((await ask(work, 'document_symbols', { path })).symbols).toEqual([
        { ...symbol, end_line: point.line + 3 },
      ]);
      expect((await ask(work, 'workspace_symbols', { query: 'tot' })).symbols).toMatchObject([{ path, ...symbol }]);
    });

    it('follows calls in and out, two steps deep', async () => {
      writeFiles(dir, { [chain.path]: chain.text });
      try {
        const [inner, outer] = ['inner', 'outer'].map((name) => ({ name, ...placesOf(dir, chain.path, name)[0] }));
        const total = { name: 'total', ...declaration };
        const sites = (name: string) => placesOf(dir, chain.path, name).map(({ line, column }) => ({ line, column }));
        const callsTotal = { from: inner, to: total, call_sites: sites('total').slice(-2) };
        const callsInner = { from: outer, to: inner, call_sites: sites('inner').slice(-1) };
        const edges = async ({ name, ...place }, args) => {
          const found = await ask(work, 'read_call_hierarchy', { ...place, ...args });
          expect(found.roots).toMatchObject([{ name, kind: 'function', ...place }]);
          return found.edges.filter(({ from }) => from.path === chain.path);
        };
        expect(await edges(total, { direction: 'incoming', depth: 2 })).toMatchObject([
          { direction: 'incoming', depth: 1, ...callsTotal },
          { direction: 'incoming', depth: 2, ...callsInner },
        ]);
        expect(await edges(inner, {})).toMatchObject([
          { direction: 'incoming', depth: 1, ...callsInner },
          // Here rust-analyzer gives the column at which a qualified name starts.
          {
            direction: 'outgoing',
            depth: 1,
            ...callsTotal,
            call_sites: callsTotal.call_sites.map(({ line }) => ({ line })),
          },
        ]);
        expect(await ask(work, 'call_hierarchy', { path: odd, line: 2, column: 1 })).toMatchObject({ edges: [] });
      } finally {
        rmSync(join(dir, chain.path));
      }
    });

    if (language === 'typescript')
      it('names a caller outside the tsconfig.json, of which the server reports no call', async () => {
        const path = 'test/cart.test.ts';
        expect((await ask(work, 'read_call_hierarchy', declaration)).status).toBeUndefined();
        writeFiles(dir, { [path]: "import { total } from '../src/cart';\ntotal(1);\n" });
        const found = await ask(work, 'read_call_hierarchy', declaration).finally(() => rmSync(join(dir, path)));
        expect(found).toMatchObject({ status: 'incomplete', note: expect.stringContaining(`in: ${path}`) });
      });

    it('sees files that were made, changed and deleted behind its back', async () => {
      const references = async () => places(await ask(work, 'find_references', declaration));
      for (const text of [late.text, `\n${late.text}`, `${late.text}\n`]) {
        writeFiles(dir, { [late.path]: text });
        expect(await references()).toEqual(everyPlace(declares, uses, odd, late.path));
      }
      rmSync(join(dir, late.path));
      expect(await references()).toEqual(everyPlace(declares, uses, odd));
      await work.ok('run_shell', { command: `cat > ${late.path} <<'END'\n${late.text}END` });
      expect(await references()).toEqual(everyPlace(declares, uses, odd, late.path));
    });

    it("reports in an edit's reply the callers that it broke, and only once", async () => {
      const edit = (old_text, new_text) =>
        work.ok('edit_project_files', { changes: [{ path: declares, edits: [{ old_text, new_text }] }] });
      expect(await ask(work, 'document_diagnostics', { path: uses })).toMatchObject({
        status: 'complete',
        clean: true,
      });

      const { new_errors } = await edit(...parameter);
      expect([...new Set(new_errors.map(({ path }) => path))].sort()).toEqual([uses, odd, late.path].sort());
      expect(await ask(work, 'document_diagnostics', { path: uses })).toMatchObject({
        clean: false,
        diagnostics: [{ severity: 'error', line: use.line, message: expect.stringMatching(/argument/i) }],
      });
      expect((await edit('Adds tax', 'Adds a tax')).new_errors).toBeUndefined();
      await work.ok('undo_session_changes', { paths: [declares] });
      expect((await ask(work, 'document_diagnostics', { path: uses })).clean).toBe(true);
    });

    it('renames across files, changing no other byte, and undoes it', async () => {
      const paths = [declares, uses, odd, late.path].sort();
      const contents = (some = paths) => some.map((path) => readFileSync(join(dir, path), 'utf8'));
      const before = contents();
      const renamed = await ask(work, 'rename_symbol', {
        path: uses,
        line: use.line,
        symbol: 'total',
        new_name: 'größe',
      });
      expect(contents()).toEqual(before.map((text) => text.replaceAll('total', 'größe')));
      expect(renamed).toEqual({
        changed: true,
        old_name: 'total',
        edits: expect.any(Number),
        files: paths.map((path) => ({ path, read_revision: expect.any(String) })),
      });
      await work.ok('undo_session_changes');
      const kept = paths.filter((path) => path !== late.path);
      expect(contents(kept)).toEqual(before.filter((_, at) => kept.includes(paths[at])));
    });

    it('has written nothing into the project', () => {
      expect(git(dir, 'status', '--porcelain', '--ignored', '-uall')).toBe('');
    });
  });
}
