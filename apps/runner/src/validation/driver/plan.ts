import type { PlannedCheck } from '@farhand/protocol';

export const PLAN_FILE = 'plan.json';
export const REPORT_FILE = 'report.json';

/** How much of a tool's text a reply shows. */
export const LINE_LENGTH = 240;
export const EXCERPT_LINES = 25;
export const EXCERPT_LENGTH = 1500;

export type FormatName = 'node' | 'pytest' | 'ruff' | 'mypy' | 'cargo' | 'go' | 'gofmt' | 'declared';

/** How to run one check on one package. Paths are absolute, and `{reports}` stands for a folder of the step's own. */
export interface Step extends PlannedCheck {
  cwd: string;
  argv: string[];
  format: FormatName;
  env?: Record<string, string>;
  /** Folders to search for programs before the PATH. */
  bins?: string[];
  /** What the tool's relative paths start from, where that is not `cwd`. */
  base?: string;
  /** A JUnit file, or a folder of them, that the command writes in the project. */
  junit?: string;
  /** The file that declares the command, and its text when the step was planned. */
  declaredIn?: { path: string; text: string };
  /** A file to remove afterwards, if this run created it. */
  discard?: string;
  /** A folder to hide from Git afterwards, if this run created it. */
  cache?: string;
}

/** What the runner leaves for the driver in the job's scratch folder. */
export interface Plan {
  root: string;
  steps: Step[];
  requireTests: boolean;
  minTests?: number;
}

/** Without its BOM, and with `\n` for line endings. */
export function manifestText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
}
