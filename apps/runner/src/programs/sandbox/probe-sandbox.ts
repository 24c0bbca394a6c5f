import { errorMessage } from '@farhand/protocol';
import { findProgram, pathFolders } from '../find-program.js';
import { Program } from '../program.js';

type SandboxProbe = { available: true; program: string } | { available: false; reason: string };

/** What every confined command starts from: a read-only machine, and no way to see or signal other processes. */
export function isolation(network: boolean): string[] {
  const namespaces = ['--unshare-pid', '--unshare-ipc', ...(network ? [] : ['--unshare-net'])];
  const mounts = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];
  return ['--die-with-parent', '--cap-drop', 'ALL', ...namespaces, ...mounts];
}

/** Tries the sandbox for real: bubblewrap can be installed where the kernel or a container forbids it. */
export async function probeSandbox({ network = true, folders = pathFolders() } = {}): Promise<SandboxProbe> {
  if (process.platform !== 'linux') return { available: false, reason: 'it needs Linux' };
  const program = await findProgram('bwrap', folders);
  if (!program) return { available: false, reason: 'bwrap is not on the PATH (install the package bubblewrap)' };
  try {
    await new Program([program, ...isolation(network), '/bin/sh', '-c', ':'], undefined, {}, []).probe();
    return { available: true, program };
  } catch (error) {
    return { available: false, reason: errorMessage(error) };
  }
}
