import { expect, test } from '@jest/globals';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { OURS, nodePackage } from './node-driver.js';
import { manifest, needing } from './workbench.js';

type Files = Record<string, string>;

/** Each broken file is broken on its second line. */
async function expectOnlyBroken(sound: Files, broken: Files, env = {}) {
  const files = { 'package.json': manifest({ test: 'true' }), ...sound, ...broken };
  const { root, run } = nodePackage(files);
  symlinkSync(Object.keys(broken)[0], join(root, 'link.js'));
  const before = readdirSync(root);
  const { errors, outcome, log } = await run({ env, step: { parse: [...Object.keys(files), 'gone.js', 'link.js'] } });
  expect(errors.map(({ path, line, code }) => `${path}:${line} ${code}`).sort()).toEqual(
    Object.keys(broken)
      .map((path) => `${path}:2 syntax`)
      .sort(),
  );
  expect([outcome, readdirSync(root)]).toEqual(['failed', before]);
  expect(log).toContain(`${Object.keys(broken)[0]}:2: error: `);
}

test('scripts must parse', () =>
  expectOnlyBroken(
    {
      'bin.js': '\ufeff#!/usr/bin/env node\r\nreturn 010;\r\n',
      'modern.mjs': `import a from './a.json' with { type: 'json' };\nimport defer * as b from 'b';\nawait using c = d;\nclass E { static #f = /[\\p{L}--a]/v; static { g ??= 1n; } }\nexport { a as 'b c' };`,
      'view.js': 'export default () => <a {...b}>{c}<></></a>;',
      'flow.js': 'import type { A } from "a";\nfunction f(a: ?A): {| b: 1 |} {}',
      'new-flow.js': '// @flow\ncomponent A(b: 1) renders C {}',
      'service.ts': `@A() export class B<const T> { constructor(@C() private d: T) {} @E accessor f = <T>g satisfies H; }\nenum I {}\nnamespace I { export const j = 1; }\nexport type * from 'k';\nfunction l(): void;\nfunction l() {}`,
      'rare.ts': `const b = c ? (d) : e => f;`,
      'member.ts': `enum A { A }\ntype B = import('b', { with: { c: 'd' } }).B;`,
      'spaced.ts': 'namespace A {\n  export const b = c >= 1 << 2;\n}',
      'generic.tsx': 'const a = <T,>(b: T) => <C<T> d={b} />;',
      'types.d.ts': 'export const a: 1;\nexport function b(): void;\ndeclare module "c";\nexport as namespace d;',
      'templates/app.js': 'const {{name}} = 1;',
      'test/fixtures/bad.js': 'const = ;',
      'huge.js': `const = ;${' '.repeat(3_000_000)}`,
    },
    {
      'name.js': '\nconst = ;',
      'open.ts': 'function a() {\n  if (b) {',
      'closed.mjs': 'export function a() {}\n}',
      'text.ts': '\nconst a = "b;',
      'comma.js': 'const a = { b: 1\n c: 2 };',
      'twice.ts': 'export const a: number = 1;\nexport const a = 2;',
      'conflict.js': 'a();\n<<<<<<< HEAD\nb();\n=======\nc();\n>>>>>>> other\n',
      'tag.tsx': '\nconst a = <b><c></b>;',
    },
  ));

test("what Sucrase refuses, the project's own TypeScript may still take", async () => {
  const files = {
    'package.json': manifest({ test: 'true' }),
    'a.ts': 'class A { @b! c = 1; @d<E>() f() {} }',
    'b.ts': 'class {',
  };
  const { errors } = await nodePackage(files, OURS).run({ step: { parse: ['a.ts', 'b.ts'] } });
  expect(errors).toMatchObject([{ path: 'b.ts' }]);
});

test('data files must parse', () =>
  expectOnlyBroken(
    {
      'tsconfig.base.json': '\ufeff{\r\n  "a": [1,],\r\n}',
      '.vscode/launch.json': '{ /* a */ "b": 1, }',
      'lines.json': '{"a":1}\n{"a":2}\n',
      'stack.yml': 'a: !Ref b\nc: !!python/name:d\n---\ne: &e\n  f: [\n  1\n  ]\ng:\n  <<: *e\n  <<: *e\nh: "i\nj"\n',
      'chart.yaml': '{{- if .Values.a }}\nb: c: d\n{{- end }}',
      'a.toml': '\ufeff[a]\r\nb = 9223372036854775807\r\n',
    },
    {
      'data.json': '{\n"a": 1,}',
      'inner/package.json': '{\n// a\n}',
      'tsconfig.json': '{ // a\n"b" 1 }',
      'ci.yml': 'a: ${{ b }}\nc: d: e\n',
      'b.toml': '[a]\nb = = 1',
    },
  ));

needing(['python3 -V', 'gofmt </dev/null', 'rustfmt -V'], 'with their toolchains', () => {
  test('Python, Go, Rust and shell must parse, and none is run', () =>
    expectOnlyBroken(
      {
        'a.py': '\ufeffopen("ran", "w")\r\nb = "\\d é"\r\n',
        'new/.python-version': '3.99\n',
        'new/a.py': 'syntax to come',
        'a.go': '\ufeffpackage a\r\nfunc  B[T any]() {}\r\n',
        'a.rs': 'mod absent;\nasync fn  a() {}\n',
        'old.rs': 'fn a() { let async = 1; }\n',
        'included.rs': '[1, 2]\n',
        'a.sh': '#!/bin/bash\r\ntouch ran\r\nif a; then\r\n  ls !(b)\r\nfi\r\n',
        'z.sh': '#!/bin/zsh\nfor a (b) c\n',
      },
      {
        'b.py': 'a = 1\ndef b(:\n',
        'b.go': 'package a\nfunc {\n',
        'b.rs': 'fn a() {\nlet = ;\n}\n',
        tool: '#!/usr/bin/env sh\nfi\n',
      },
    ));
});

test('a language whose toolchain is absent is passed over, as is a file that the step has reported', async () => {
  const files = { 'package.json': manifest({ test: 'x' }), 'a.go': 'func {', 'a.py': '(', 'a.test.js': 'const = ;' };
  const step = { argv: [process.execPath, '--test'], parse: Object.keys(files) };
  const { errors } = await nodePackage(files).run({ step, env: { PATH: '/nowhere' } });
  expect(errors).toMatchObject([{ path: 'a.test.js', message: expect.stringContaining('SyntaxError') }]);
});
