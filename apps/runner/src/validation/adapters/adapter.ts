import { type Action, type AdapterName, type CheckRequest, DomainError } from '@farhand/protocol';
import type { Build, Invocation } from '../driver/plan.js';
import type { Source } from '../source.js';

/** A package's folder in one version of the source. */
export interface Place {
  source: Source;
  dir: string;
}

export interface StepRequest extends Place {
  /** The project's folder on disk. */
  root: string;
  request: CheckRequest & { action: Action };
  /** Test files or Go packages, from the package's folder. */
  targets: string[];
  /** The project's other packages that this one depends on, directly or not. Each comes after those that it needs. */
  siblings: Place[];
}

/** What Farhand knows about one toolchain. */
export interface Adapter {
  name: AdapterName;
  /** Any of these makes its folder a package or a workspace. */
  manifests: readonly string[];
  /** Source files that only this toolchain's checks can vouch for. */
  sources: RegExp;
  /** Its checks never enter a package that lies inside the one being checked. */
  stopsAtNested?: true;
  /** Files in a workspace's root that bear on every member. */
  shared: readonly string[];

  /** Whether a manifest stands for a build of its own, and is not a part of one around it. Default: it does. */
  isPackage?(place: Place): Promise<boolean>;
  packageName(place: Place): Promise<unknown>;
  /** Globs for a workspace's members, from its folder. Empty for a plain package. */
  memberGlobs(place: Place): Promise<string[]>;
  /** Whether the package is set up for the action, which for `test` means that it has tests. */
  has(place: Place, action: Action): Promise<boolean>;
  /** Whether the project chose this type check or lint, which its toolchain would offer anyway. Default: it did. */
  isChosen?(place: Place, action: Action): Promise<boolean>;
  /** What the package depends on, spelled as `packageName` gives names. */
  dependencies?(place: Place): Promise<string[]>;
  /** The builds whose ignored output the package's tests load, in the order in which they must run. */
  builds?(step: Pick<StepRequest, 'source' | 'dir' | 'root' | 'siblings'>): Promise<Build[]>;
  /** Whether the workspace's own command only runs that of each member. */
  delegates?(place: Place, action: Action): Promise<boolean>;
  /** All that decides what the check runs, under names that a person can look up. */
  definition(place: Place, action: Action): Promise<Record<string, unknown>>;
  /** Parts of a definition with such names weaken nothing by appearing, as a new test does not. */
  additive?: RegExp;
  invocation(step: StepRequest): Promise<Invocation>;
}

/** Manifests are the project's own, and may hold anything where a list belongs. */
export function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

export function unsupported(what: string, next: string): DomainError {
  return new DomainError('check_unavailable', what, next);
}
