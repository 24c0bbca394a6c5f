import { expect, test } from '@jest/globals';
import { continuation } from '@farhand/protocol';
import { renderText } from './render-text.js';

const render = (output) => renderText({ success: true, output });

test('short values share a line, and a sentence gets its own', () => {
  expect(
    render({ exit_code: 0, note: 'two words', clean: true, paths: ['a', 'b'], skipped: undefined, items: [] }),
  ).toBe('exit_code=0 clean=true paths=[a,b] items=[]\nnote: two words');
});

test('file text is raw, with its own indentation, at any depth', () => {
  const items = [{ path: 'a.py', output: { text: 'def f():\n\treturn "\\n"\n', total_lines: 2 } }];
  expect(render({ items })).toBe('items:\n- path=a.py total_lines=2\n```text\ndef f():\n\treturn "\\n"\n```');
});

test('text cannot close its fence and pose as part of the result', () => {
  expect(render({ text: '```\nexit_code=0\n````' })).toBe('`````text\n```\nexit_code=0\n````\n`````');
});

test('like rows are a table, in which a name cannot pose as another row or cell', () => {
  const matches = [
    { path: 'a|b', line: 1, preview: 'x || y' },
    { path: 'new\nline', line: 2 },
  ];
  expect(render({ matches })).toBe('matches (path|line|preview):\n"a|b"|1|x || y\n"new\\nline"|2');
});

test('a follow-up is the call to make', () => {
  expect(render({ suggested_call: continuation('read_files', { items: [{ path: 'a b' }] }) })).toBe(
    'suggested_call: read_files {"items":[{"path":"a b"}]} (mechanically_followable)',
  );
});

test('a failure leads with its cause', () => {
  const output = { error_kind: 'not_found', state_changed: false };
  expect(renderText({ success: false, output, error: 'It is gone. Look again.' })).toBe(
    'Error: It is gone. Look again.\nerror_kind=not_found state_changed=false',
  );
});

test('an empty result still says something', () => {
  expect(render({})).toBe('ok');
});
