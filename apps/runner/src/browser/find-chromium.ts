import { DomainError, fromHome } from '@farhand/protocol';
import { realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute } from 'node:path';
import type { RunnerSettings } from '../config/runner-settings.js';
import { findProgram } from '../programs/find-program.js';
import { trustedFolders } from '../programs/trusted-folders.js';

/** On Ubuntu the last is only a way into a snap, so any other comes first. */
const NAMES = ['chromium', 'google-chrome', 'google-chrome-stable', 'microsoft-edge', 'chromium-browser'];
const APPLICATIONS = ['Google Chrome', 'Chromium', 'Microsoft Edge'].map(
  (name) => `/Applications/${name}.app/Contents/MacOS/${name}`,
);

export const HOW_TO_INSTALL =
  "Ask the user to install Chromium (apt install chromium, or dnf) or Google Chrome, but not as a snap, or to set executable under [browser] in the runner's file.";

/** The real path of the machine's browser. It is never one that a project brought along. */
export async function findChromium(settings: RunnerSettings): Promise<string> {
  const { executable } = settings.browser;
  // A snap cannot start inside another sandbox.
  const folders = trustedFolders(settings).filter((folder) => !folder.startsWith('/snap/'));
  const candidates = executable ? [fromHome(executable)] : [...NAMES, ...APPLICATIONS];
  for (const name of candidates) {
    const path = await findProgram(basename(name), isAbsolute(name) ? [dirname(name)] : folders);
    if (path) return realpath(path);
  }
  const cause = executable ? `The runner's browser, ${executable}, was not found.` : 'The runner has no browser.';
  throw new DomainError('browser_unavailable', cause, HOW_TO_INSTALL);
}
