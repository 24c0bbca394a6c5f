import type { VerdictState } from './work-result.js';

export interface RunSummary {
  id: string;
  workflowId: string;
  /** `stopped`: an answer ended it early. `abandoned`: its session was closed first. */
  status: 'active' | 'blocked' | 'completed' | 'stopped' | 'abandoned';
  waitsForPerson: boolean;
  /** What the user asked for. It is an agent's text. */
  request?: string;
  currentActivity?: string;
  projectKey?: string;
  sessionId?: string;
  parentId?: string;
  createdAt: number;
  updatedAt: number;
}

export interface RunGraph {
  /** `__terminal__` is the end, and is among them. */
  activities: {
    id: string;
    name: string;
    visits: number;
    /** The activities of a fan share one. */
    row: number;
    isCurrent: boolean;
  }[];
  transitions: { from: string; to: string; label?: string; taken: boolean }[];
}

export interface RunBranch {
  id: string;
  activity: string;
  /** The element of a list that it is for. It is an agent's text. */
  subject?: string;
  returned: boolean;
  worktree: boolean;
  sessionId?: string;
  /** As the run last read it. */
  verdict?: VerdictState;
}

export interface WaitingCheckpoint {
  /** Send it back with the answer. It differs each time that a checkpoint is asked. */
  ticket: string;
  id: string;
  message: string;
  options: { id: string; label: string; description?: string }[];
  forPerson: boolean;
  /** Why this user may not answer it here. */
  cannotAnswer?: string;
  askedAt: number;
}

export interface RunDetail extends RunSummary {
  title: string;
  version: string;
  graph: RunGraph;
  /** Of the latest fan. */
  branches: RunBranch[];
  /** Why the graph holds only the path, if the definition no longer loads. */
  problem?: string;
  /** The activities entered, in order. A fan is a list, with the activity of each branch. */
  path: (string | string[])[];
  checkpoint?: WaitingCheckpoint;
  children: string[];
}
