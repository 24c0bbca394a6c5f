import { DomainError } from '@farhand/protocol';
import { createHmac, timingSafeEqual } from 'node:crypto';
import type { WorkflowRun } from '../runs/run.entity.js';
import type { Turn } from './turn.js';

/** The events stay in the database, so a token only names them. */
interface TraceSpan {
  from: number;
  to: number;
}

/** Covers the calls since the last token. */
export function issueTraceToken({ run, state, now }: Turn, activity: string): string {
  const payload = { sid: run.id, act: activity, ...state.untraced, to: run.eventCount, t1: now, ts: now };
  state.untraced = undefined;
  const encoded = Buffer.from(JSON.stringify(payload)).toString('base64url');
  return signed(run, encoded);
}

/** Each run has its own key, so another run's token fails like a forged one. */
export function readTraceToken(run: WorkflowRun, token: string): TraceSpan {
  const [encoded = ''] = token.split('.', 1);
  const [given, expected] = [Buffer.from(token), Buffer.from(signed(run, encoded))];
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw new DomainError(
      'invalid_trace_token',
      'A trace token was not signed for this run.',
      'Pass tokens exactly as next_activity gave them.',
    );
  return JSON.parse(Buffer.from(encoded, 'base64url').toString()) as TraceSpan;
}

function signed({ secret }: WorkflowRun, encoded: string): string {
  return `${encoded}.${createHmac('sha256', secret).update(encoded).digest('hex')}`;
}
