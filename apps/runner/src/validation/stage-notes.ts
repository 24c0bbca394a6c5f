import type { CheckHistory, CheckId } from '@farhand/protocol';
import type { Circumstances, Place } from './comparing/run.js';

/** What a check's job remembers of the stage that is under way. It is stored with the job's order. */
export interface StageNotes {
  place: Place;
  /** For each step: the name under which its result is kept, and what stands for the files that it parses. */
  steps: { subject: string; parsed: string; check: CheckId; isControl?: boolean }[];
  /** The source that the steps see, what the folder held when that was worked out, and what lay around it. */
  view?: { tree: string; folder: string; around: Circumstances };
  /** Only a job that runs all that is needed goes on after its first stage. */
  course?: Course;
}

export interface Course {
  history: CheckHistory;
  timeoutSecs?: number;
  /** The runs that it has begun, so that one which leaves no result is not begun for ever. */
  begun: string[];
}
