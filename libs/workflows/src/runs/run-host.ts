import type { FollowUp } from '@farhand/protocol';
import type { ToolCall } from '@farhand/tooling';
import type { VerdictState } from '@farhand/view-models';
import type { Bag } from '../conditions/expression.js';
import type { Files } from '../definitions/model.js';
import type { Limits } from './limits.js';
import type { WorkflowRun } from './run.entity.js';

export abstract class WorkflowOptions {
  /** Folders of definitions. A project's own come between the two. */
  abstract readonly shippedRoot?: string;
  abstract readonly root?: string;
  /** Off, what would be refused is only warned of. */
  abstract readonly enforce: boolean;
  abstract readonly limits?: Limits;
}

/** What a coding session can show, at one moment. */
export interface Evidence {
  /** The value of `session_evidence`. */
  facts: Bag;
  fingerprint: string;
  verdict: VerdictState;
  /** Why the work is not proven, and the calls that would prove it. */
  reasons: string[];
  calls: FollowUp[];
}

/** Where a run takes place: in a project, in a local folder, or nowhere in particular. */
export interface Place {
  key: string;
  projectKey?: string;
  /** As tools name it. */
  projectId?: string;
  sessionId?: string;
  /** Bound to a run that names none. */
  repo?: string;
  definitions?: () => Promise<Files>;
  /** Rejects if `makeFolder` would be refused. */
  admitFolder?: () => Promise<void>;
  /** Returns the folder's absolute path. */
  makeFolder?: (slug: string, marker: string) => Promise<string>;
  isClosed?: (sessionId: string) => Promise<boolean>;
  evidence?: () => Promise<Evidence>;
  /** Of a branch's own session. There is none once that is closed, or its worktree is gone. */
  evidenceOf?: (sessionId: string) => Promise<Evidence | undefined>;
}

/** What differs between a server with runners and `farhand workflow serve`. */
export abstract class RunHost {
  abstract placeOfCall(call: ToolCall, planningFolder?: string): Promise<Place>;
  /** Refuses a caller who may no longer use the run's project. */
  abstract placeOfRun(run: WorkflowRun, call: ToolCall): Promise<Place>;
  /** What an agent should do when only a person can answer. */
  abstract howToAsk(call: ToolCall, runId: string): string;
}
