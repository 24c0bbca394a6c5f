import type { JobOwner, JobState } from '@farhand/protocol';
import type { ProgramCommand } from '../programs/command-line.js';
import type { Stillness } from '../snapshots/stillness.js';
import type { Launch } from './supervisor/messages.js';

/** All that is needed to start a job or to carry on with it. It is stored until the job ends. */
export interface JobOrder {
  jobId: string;
  owner?: JobOwner;
  createdAt: number;
  project: { id: string; root: string };
  /** A script has been written to its file by now. */
  command: ProgramCommand;
  /** The command as its caller wrote it, where the server's summary leaves some out. */
  shown?: string;
  /** Absolute. */
  cwd: string;
  env: Record<string, string>;
  /** Put in front of Python's module path. */
  pythonPath?: string;
  stdin: Launch['stdin'];
  tty?: boolean;
  timeoutSecs: number;
  proof: boolean;
  /** The id of the coding agent that this is. */
  agent?: string;
  sourceBefore?: string;
  stillness?: Stillness;
  stopRequested?: boolean;
  /** Only a confined command has these: paths through which it could redirect Git, deleted when it ends. */
  mustStayAbsent?: string[];
  /** A check runs in stages, one program after another. The fields above are those of the stage that is under way. */
  stage?: {
    index: number;
    /** It runs on a view of the project, so its writes never reach the folder. */
    onView: boolean;
    /** What the `Sequel` needs in order to go on. */
    notes: unknown;
    /** How the first stage went, once it has. */
    first?: JobState;
  };
}
