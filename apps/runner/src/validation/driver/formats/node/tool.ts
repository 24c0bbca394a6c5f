import type { StepContext } from '../format.js';
import type { Coverage } from './coverage.js';

export interface RunSettings {
  reports: string;
  root: string;
  /** A regular expression for test names. */
  pattern?: string;
  /** Absolute paths of test files. */
  targets: string[];
  /** Absolute paths of the files whose coverage is wanted. */
  measure: string[];
}

export interface ToolSettings extends RunSettings {
  /** Where this run of the tool leaves its report. Other files of the run add to this name. */
  report: string;
}

/** What the preload hands to a tool's `intercept`. */
export interface Kit extends ToolSettings {
  require: NodeJS.Require;
  /** Flags without a value, with one, and with one that may be left out, which is then told by its form. */
  without: (args: string[], switches: RegExp, valued?: RegExp, optional?: [flag: RegExp, value: RegExp]) => string[];
  /** Gives the tool these arguments, with the added ones before any `--`. */
  setArguments: (args: string[], added: string[]) => void;
  /** Writes a module that exports what the companion of this name returns. Gives its path. */
  companion: (name: string, extension?: 'cjs' | 'mjs') => string;
  /** Runs Node with these arguments in the place of this process. */
  restart: (args: string[]) => never;
}

export type Companion = (require: NodeJS.Require, settings: ToolSettings) => unknown;

export interface ReportContext extends StepContext {
  coverage: Coverage;
}

/**
 * A program that a script may reach. `intercept` and the companions are written out as source and run in the
 * project's own Node, so each must stand alone.
 */
export interface Tool {
  /** The names of its entry file. */
  programs: string[];
  /** It only starts other programs, in which the preload is still needed. */
  delegates?: true;
  /** Node's own coverage would only slow it down, or disturb its own. */
  uncovered?: true;
  intercept?: (kit: Kit) => void;
  companions?: Record<string, Companion>;
  read?: (report: string, context: ReportContext) => Promise<void>;
}
