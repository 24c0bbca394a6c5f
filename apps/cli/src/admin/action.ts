import type { Option } from 'commander';

/** A subcommand that is one request. */
export interface Action {
  /** As commander takes it. An argument fills the `:name` in the route if there is one, and is otherwise a field. */
  usage: string;
  description: string;
  route: `${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} ${string}`;
  /** Each is a field, named as the flag is but in snake_case. */
  options?: Option[];
  /** Fields that are always sent. */
  fixed?: Record<string, unknown>;
  /** The table of a list. */
  columns?: string[];
  /** The answer is a file, and goes to standard output as it is. */
  isDownload?: true;
}

export type Groups = Record<string, { description: string; actions: Action[] }>;
