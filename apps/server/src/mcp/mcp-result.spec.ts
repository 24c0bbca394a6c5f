import { expect, it } from '@jest/globals';
import { toMcpResult } from './mcp-result.js';

const image = (data: string) => ({ mime_type: 'image/png', data });
const block = (data: string) => ({ type: 'image', mimeType: 'image/png', data });
const send = (output: Record<string, unknown>, profile, jsonAsText = false) =>
  toMcpResult({ result: { success: true, output }, attachments: [] }, { profile, jsonAsText, dropsErrorData: false });

it('lifts images at any depth into blocks, in order, and leaves the output as it was', () => {
  const output = { items: [{ path: 'a', image: image('AAAA') }, { path: 'b' }], page: { image: image('BBBB') } };
  const copy = structuredClone(output);
  const rest = { success: true, output: { items: [{ path: 'a' }, { path: 'b' }], page: {} } };
  const blocks = [block('AAAA'), block('BBBB')];

  expect(send(output, 'direct')).toEqual({ content: [{ type: 'text', text: 'items (path):\na\nb' }, ...blocks] });
  expect(send(output, 'structured', true)).toEqual({
    content: [{ type: 'text', text: JSON.stringify(rest) }, ...blocks],
    structuredContent: rest,
  });
  expect(output).toEqual(copy);
});

it.each([['node:22'], [null], [{ mime_type: 'image/svg+xml', data: 'AAAA' }]])(
  'keeps an image field of %j',
  (value) => {
    expect(send({ image: value }, 'structured')).toEqual({
      content: [{ type: 'text', text: 'ok' }],
      structuredContent: { success: true, output: { image: value } },
    });
  },
);
