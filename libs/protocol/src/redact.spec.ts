import { expect, test } from '@jest/globals';
import { redact } from './redact.js';

const value = 'x'.repeat(24);

test.each([
  [`curl -H "Authorization: Bearer ${value}" host`, 'curl -H "Authorization: Bearer [redacted]" host'],
  ['DB_PASSWORD=abc npm start', 'DB_PASSWORD=[redacted] npm start'],
  ['{"api_key": "a b"}', '{"api_key": [redacted]}'],
  ['git clone https://user:abc@example.com/x', 'git clone https://user:[redacted]@example.com/x'],
  ['deploy --token abc --fast', 'deploy --token [redacted] --fast'],
  [`use wc_pat_${value} or ghp_${value}`, 'use [redacted] or [redacted]'],
  ['-----BEGIN RSA PRIVATE KEY-----\nabc', '[redacted]'],
])('masks %j', (text, masked) => {
  expect(redact(text)).toBe(masked);
});

test.each([
  'fix the token parser in src/tokens/lexer.ts',
  `wc_sess_${value}`,
  `wc_agent_task_${value}`,
  'https://example.com:8080/a@b',
])('leaves %j', (text) => {
  expect(redact(text)).toBe(text);
});
