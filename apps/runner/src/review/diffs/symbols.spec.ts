import { expect, test } from '@jest/globals';
import { symbolsIn } from './symbols.js';

const HEAD = 'diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n';

test.each([
  ['the one that Git names', '@@ -5 +5 @@ function a() {\n-  1;\n+  2;\n', ['function a()']],
  ['one that starts within the hunk', '@@ -5,3 +5,3 @@ function a() {\n }\n def b():\r\n-  1\n', ['def b()']],
  ['a new one, and not its neighbour', '@@ -5 +5,3 @@ fn a() {\n }\n+\n+fn b() {\n+}\n fn c() {\n', ['fn b()']],
  ['each once', '@@ -1 +1 @@ class A {\n-  a\n@@ -9 +9 @@ class A {\n-  b\n', ['class A']],
  ['none for imports', '@@ -1 +1,2 @@\n import a\n+import b\n', []],
])('a diff has as its symbols %s', (_, hunks, symbols) => {
  expect(symbolsIn(HEAD + hunks)).toEqual(symbols);
});
