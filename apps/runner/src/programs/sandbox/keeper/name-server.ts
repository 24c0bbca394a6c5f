import { type Answer, RECURSION_AVAILABLE, RECURSION_DESIRED, decode, encode } from 'dns-packet';
import type { Entrances } from './entrances.js';
import { GATEWAY_ADDRESS } from './messages.js';
import type { SandboxNetwork } from './networks.js';

const NO_SUCH_NAME = 3;

/** Answers the sandbox's name lookups, so that none leaves the machine. Only allowed names exist. */
export async function serveNames(network: SandboxNetwork, entrances: Entrances): Promise<void> {
  const socket = await network.bind(GATEWAY_ADDRESS, 53);
  if (!socket) throw new Error("the sandbox's loopback is down");
  socket.on('message', (message, { address, port }) => {
    answer(message, entrances)
      .then((reply) => socket.send(reply, port, address, () => undefined))
      .catch(() => undefined);
  });
}

async function answer(message: Buffer, entrances: Entrances): Promise<Buffer> {
  const { id, questions = [] } = decode(message);
  const { name = '', type } = questions[0] ?? {};
  const host = name.toLowerCase();
  const data = /(?:^|\.)localhost$/.test(host) ? '127.0.0.1' : await entrances.addressOf(host);
  const answers: Answer[] = data && type === 'A' ? [{ type: 'A', name, data }] : [];
  const flags = RECURSION_DESIRED | RECURSION_AVAILABLE | (data ? 0 : NO_SUCH_NAME);
  return encode({ type: 'response', id, flags, questions, answers });
}
