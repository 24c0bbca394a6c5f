import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from './folders.js';

let report: string | undefined;

/** Node's flags for a server whose every suggested call is checked. A faulty one fails the test file at its end. */
export function followUpAudit() {
  report ??= join(folder({ 'follow-ups.jsonl': '' }), 'follow-ups.jsonl');
  const preload = new URL('./follow-up-audit.mjs', import.meta.url);
  preload.searchParams.set('report', report);
  return ['--import', preload.href];
}

/** What this file's servers have suggested so far: `{from, tool, fault?}` for each call. */
export function auditedFollowUps(): { from: string; tool: string; fault?: string }[] {
  const lines = report ? readFileSync(report, 'utf8').split('\n') : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
