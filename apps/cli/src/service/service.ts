/** What a service manager is to keep running. */
export interface Service {
  /** Letters, digits, dots, "-" and "_". */
  name: string;
  /** The first word is an absolute path. */
  command: string[];
  environment: Record<string, string>;
}

export interface Unit {
  path: string;
  text: string;
  /** Shell commands for the user, each under what it is for. */
  instructions: [purpose: string, command: string][];
}

/** The exit code of a runner that was refused or superseded, for which starting again would be a loop. */
export const NEEDS_A_PERSON = 78;

export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
