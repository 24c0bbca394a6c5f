import type { ExtensionSettings } from './extension-settings.js';
import type { RunnerSettings } from './runner-settings.js';

/** The settings, with what had to be looked up or worked out. Every path is absolute and real. */
export abstract class RunnerConfig {
  abstract readonly settings: RunnerSettings;
  abstract readonly token: string;
  /** The runner's own state. Only one runner uses it at a time. */
  abstract readonly dataDir: string;
  abstract readonly registryDir: string;
  /** Where worktrees are made. They are projects, so this is not among `privatePaths`. */
  abstract readonly worktreesDir: string;
  /** Where `farhand skill add` installs. */
  abstract readonly skillsDir: string;
  /** As they were at the start. */
  abstract readonly extensions: ExtensionSettings;
  /** As their file has them now. */
  abstract readonly rereadExtensions: () => Promise<ExtensionSettings>;
  /** Without them, a tool can add a project only inside one that is already served. */
  abstract readonly allowedRoots: readonly string[] | undefined;
  /** Farhand's own files and folders on this machine, which no tool and no confined command may see. */
  abstract readonly privatePaths: readonly string[];
  /** Farhand's own credentials, which must not reach a command's environment, a log or a result. */
  abstract readonly credentials: string[];
}
