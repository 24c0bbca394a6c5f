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

/** sysexits' EX_CONFIG: starting again will not help until a person acts, so a service manager should not. */
export const NEEDS_A_PERSON = 78;

export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
