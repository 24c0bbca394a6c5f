import { expect, it } from '@jest/globals';
import { newFault } from './new-fault.js';

const faultOf = (path: string, text: string, before?: string) =>
  newFault({ before: before === undefined ? undefined : { path, text: before }, after: { path, text } });
const GO_FUNCTIONS = 'func g(a int) int {\n\treturn a\n}\n'.repeat(30);

it.each([
  ['a.js', 'const a = 1;\nf(a;\n', 2, 4, 'expected ","'],
  ['a.mjs', 'let a;\nlet a;\nexport {};\n', 2, undefined, 'already been declared'],
  ['a.jsx', 'const a = <b>\n<i></b>;\n', 2, expect.any(Number), 'Unterminated JSX'],
  ['a.TS', 'let a: = 1;\n', 1, 8, 'Unexpected'],
  ['a.ts', 'let a = 1 let b = 2;\n', 1, 11, 'expected ";"'],
  ['a.ts', 'import {\n  type A,\n  b as c\n  d,\n} from "e";\n', 4, 3, 'expected ","'],
  ['a.tsx', 'function A() {\n  return <b />;\n', 3, 1, 'Unexpected'],
  ['a.py', 'é = "é"\ndef total()\n    return 1\n', 2, 12, 'Expected `:`'],
  ['a.py', 'def f():\nreturn 1\n', 2, 1, 'indented block'],
  ['a.py', 'if a:\n    b\n  c\n', 3, 1, 'unindent'],
  ['a.go', 'package a\nvar é = "a\n', 2, 9, 'not terminated'],
  ['a.go', `package a\nfunc f() {\n\tif x {\n}\n${GO_FUNCTIONS}`, 5, 6, "expected '('"],
  ['a.rs', 'fn f() {\n    if a {\n        b();\n}\nfn g() {}\n', 2, 10, 'This "{" has no "}"'],
  ['a.rs', 'fn f() { g(a; }\n', 1, 11, 'This "(" has no ")"'],
  ['a.rs', 'fn f() {}\n}\n', 2, 1, 'closes nothing'],
  ['a.rs', 'fn f() { "a }\n', 1, 10, 'string is never closed'],
  ['a.rs', '/* a /* b */\nfn f() {}\n', 1, 1, 'comment is never closed'],
  ['a.rs', 'fn f() {\n    let a = 1\n    let b = 2;\n}\n', 3, 5, 'Unexpected "let"'],
  ['a.json', '{\n  "a": 1,\n}\n', 2, 9, 'comma'],
  ['a.json', '{{"a": 1}}\n', 1, 2, 'Expected a name'],
  ['tsconfig.json', '{\n  // a\n  "a": 1\n  "b": 2\n}\n', 4, 3, 'Expected ","'],
  ['a.ipynb', '{"cells": ["a\nb"]}', 1, 12, 'Expected a value'],
  ['a.yml', 'a:\n  - b\n - c\n', 3, expect.any(Number), ''],
  ['a.toml', '[a]\nb = \n', 2, expect.any(Number), ''],
])('finds the fault in %s: %j', async (path, text, line, column, cause) => {
  expect(await faultOf(path, text)).toEqual({ line, column, cause: expect.stringContaining(cause) });
});

it.each([
  ['a.js', '#!/usr/bin/env node\nimport a from "a" with { type: "json" };\nexport default <a.B {...await a} />;\n'],
  ['a.js', '// @flow\ntype A = {| b?: number |};\n'],
  ['a.ts', 'class A { @b! c = 1; @d<E>() f() {} accessor g = <H>i satisfies J; }\nawait using k = l();\n'],
  ['a.tsx', 'const f = <T,>(a: T) => <b>{a}</b>;\n'],
  ['a.ts', 'import { type A, b as c } from "d";\nconst e = `\nimport { f g }`;\n'],
  ['de.ts', '<?xml version="1.0"?>\n<TS></TS>\n'],
  ['a.py', 'type A[T] = list[T]\nmatch a:\n    case [b, *_]: print(f"{b["c"]}", t"{b}")\n'],
  ['a.py', '# %%\n%matplotlib inline\n'],
  ['a.go', 'package a\ntype A[T any] = []T\nfunc (B) F[T any]() { for range 3 {} }\n'],
  [
    'a.rs',
    "fn é<'a>(b: &'a u8) { let Some(c) = d else { return }; ('{', '\\'', b'\"', cr#\"a\"}\"#, \"\\u{1F_600}\"); }\n",
  ],
  ['a.rs', 'macro_rules! a { ($($b:tt)*) => { ~ # 1u8x } }\nfn f() { try!(a); html! { <a b="c" /> }; if!(a) {} }\n'],
  ['a.rs', '#![a = "]"]\nunsafe extern "C" { pub safe fn f(); }\nfn g() { |#[a] x| 1; if let A = b && c {} }\n'],
  ['a.rs', 'fn f() {\n[a, ..] = b;\n}\n'],
  ['a.rs', 'fn f() { match a {\n..=-1 => 1,\n} }\n'],
  ['a.rs', 'fn f() { match a {\nA(b) if let C = b => 1,\n} }\n'],
  ['a.rs', 'impl const Add for A {}\n'],
  ['table.rs', '[1, 2, 3]\n'],
  ['tsconfig.json', '{\n  // a\n  "a": [1,],\n}\n'],
  ['a.json', '{ "port": ${PORT} }\n'],
  ['a.json', '{ "port": {{ port }} }\n'],
  ['feed.json', '---\nlayout: none\n---\n[]\n'],
  ['a.yaml', 'a: !Ref b\n---\nc: ${{ d }}\n'],
  ['chart/a.yaml', '{{- if .Values.a }}\na: b\n{{- end }}\n'],
  ['test/fixtures/broken.json', '{'],
  ['notes.txt', '{'],
])('raises no alarm for a new %s: %j', async (path, text) => {
  expect(await faultOf(path, text)).toBeUndefined();
});

it('blames a change only for a file that parsed before it', async () => {
  expect(await faultOf('a.py', 'a = 1\nb = (\n', 'a = = 1\nb = (\n')).toBeUndefined();
  expect(await faultOf('test/fixtures/a.json', '{', '{}')).toMatchObject({ line: 1 });
  const text = 'const a = <b />;\n';
  expect(await newFault({ before: { path: 'a.tsx', text }, after: { path: 'a.ts', text } })).toMatchObject({ line: 1 });
});

it('judges a template that is plain YAML, until its placeholders change', async () => {
  const playbook = 'a: "{{ b }}"\nc:\n  - d\n';
  expect(await faultOf('a.yml', `${playbook} - e\n`, playbook)).toMatchObject({ line: 4 });
  expect(await faultOf('a.yml', `${playbook}e: {{ f }}-g\n`, playbook)).toBeUndefined();
});
