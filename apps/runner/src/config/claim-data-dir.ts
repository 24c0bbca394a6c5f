import { DomainError, errorCode, makeDataFolder, sha256Hex } from '@farhand/protocol';
import { once } from 'node:events';
import { realpath, rm } from 'node:fs/promises';
import { type Server, connect, createServer } from 'node:net';

/**
 * Makes this process the only runner, or server, on a data folder, until the returned server is closed. The claim is a listening
 * socket because the system releases that however the process ends, which it does not do for a file holding a pid.
 */
export async function claimDataDir(dataDir: string, holder: 'runner' | 'server' = 'runner'): Promise<Server> {
  makeDataFolder(dataDir);
  const digest = sha256Hex(await realpath(dataDir));
  const name = `farhand-${holder === 'server' ? 'server-' : ''}${digest.slice(0, 24)}`;
  // Linux has sockets with no file. Elsewhere a killed runner leaves its file behind, which nothing answers on.
  const address = process.platform === 'linux' ? `\0${name}` : `/tmp/${name}.lock`;
  if (process.platform !== 'linux' && !(await answers(address))) await rm(address, { force: true });

  const claim = createServer((socket) => socket.destroy()).listen(address);
  try {
    await once(claim, 'listening');
  } catch (error) {
    if (errorCode(error) !== 'EADDRINUSE') throw error;
    throw new DomainError(
      'already_exists',
      `Another ${holder} is using ${dataDir}.`,
      'Stop it first, or give this one its own --data folder.',
    );
  }
  return claim.unref();
}

async function answers(address: string): Promise<boolean> {
  const probe = connect(address);
  return once(probe, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => probe.destroy());
}
