import { MAX_BRANCHES } from '../definitions/model.js';

/** How much an agent is sent, and how wide a fan may be. Each share is of the window that the agent declares. */
export interface Limits {
  charsPerToken: number;
  /** For one activity, with the techniques and resources that are sent along. */
  inlinedShare: number;
  /** A worker that has been sent more than this, or has taken `batchActivities`, gets no further activity. */
  batchShare: number;
  batchActivities: number;
  branches: number;
}

export const DEFAULT_LIMITS: Limits = {
  charsPerToken: 4,
  inlinedShare: 0.8,
  batchShare: 0.35,
  batchActivities: 3,
  branches: MAX_BRANCHES,
};

export function inlinedChars({ inlinedShare, charsPerToken }: Limits, contextTokens: number): number {
  return contextTokens * inlinedShare * charsPerToken;
}
