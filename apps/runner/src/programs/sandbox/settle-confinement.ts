import type { Confinement } from '../../config/confinement.js';
import type { RunnerSettings } from '../../config/runner-settings.js';
import { trustedFolders } from '../trusted-folders.js';
import { probeSandbox } from './probe-sandbox.js';

/** Tries the sandbox. `consents` is asked only if there is none and the policy leaves the choice to the owner. */
export async function settleConfinement(
  settings: RunnerSettings,
  consents: (problem: string) => boolean | Promise<boolean>,
): Promise<Confinement> {
  const { sandbox, network } = settings.policy;
  if (sandbox === 'off')
    return network ? {} : { refusal: 'network = false needs the sandbox, which is turned off. Change one of the two.' };
  const found = await probeSandbox(trustedFolders(settings));
  if (typeof found !== 'string') return { backend: found };
  const isOptional = sandbox === 'auto' && network;
  if (isOptional && (await consents(found))) return {};
  const instead = isOptional ? ', or start it with --no-sandbox (sandbox = "off" in its file)' : '';
  return {
    refusal: `this machine has no sandbox (${found}). Allow user namespaces or install bubblewrap and start the runner again${instead}.`,
  };
}
